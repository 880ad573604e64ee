"""What Nianlun does. Each module declares its own operations."""
