// The connection to the engine, and what the plugin must know of it without asking: its face.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { Engine, Unavailable, within } from './engine.js'
import { caller, hostMethods } from './host.js'

const FOLDER = fileURLToPath(new URL('.', import.meta.url))
const HANGS_MS = 1_000

function read(name) {
  try {
    return JSON.parse(readFileSync(new URL(name, import.meta.url), 'utf8'))
  } catch (cause) {
    throw new Error(`${FOLDER}${name} cannot be read; run \`nianlun connect dsh\``, { cause })
  }
}

export class Plugin {
  #ctx
  /** Called when the engine reports a face that differs from the one in hand. */
  onFace = () => {}

  constructor(ctx, config) {
    this.#ctx = ctx
    // Saved by the last engine, so that the request prefix is the same however slowly this one starts.
    this.face = read('face.json')
    const command = () => [
      ...(config.command ?? [config.python ?? read('connection.json').python, '-P', '-m', 'nianlun.hosts.dsh']),
      FOLDER,
      ...(config.vault ? [config.vault] : []),
    ]
    this.engine = new Engine(command, { ...hostMethods(ctx), face: (params) => this.#take(params) })
  }

  #take({ face, variables }) {
    const changed = JSON.stringify(face) !== JSON.stringify(this.face)
    this.face = face
    if (changed) this.onFace()
    return Object.fromEntries(variables.map((name) => [name, process.env[name]]))
  }

  /** Whether to offer this agent the tools and the prompt. The engine checks again on each call. */
  serves(agent) {
    const { only_presets, skip_presets } = this.face
    const preset = agent && (only_presets.length || skip_presets.length) ? caller(this.#ctx, agent).preset : null
    if (preset === null) return true
    return !skip_presets.includes(preset) && (!only_presets.length || only_presets.includes(preset))
  }

  hangs() {
    return this.engine.silence > HANGS_MS
  }

  /** A call that fails at once if the engine is known to hang, and whose failures are fit to show. */
  async request(method, params, options = {}) {
    try {
      if (this.hangs()) throw new Unavailable('slow')
      if (options.after) await within(options.patience, options.after, options.signal)
      return await this.engine.call(method, params, options)
    } catch (error) {
      throw new Error(this.explain(error), { cause: error })
    }
  }

  say(key, values = {}) {
    return this.face.words[key].replace(/\{(\w+)\}/g, (_, name) => values[name])
  }

  explain(error) {
    if (error instanceof Unavailable) return this.say(error.why, { detail: error.detail })
    return String(error?.message ?? error)
  }
}
