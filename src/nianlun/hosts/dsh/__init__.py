"""DeepSeek Harness: the plugin in `bundle/`, the engine process behind it, and installing both."""
