// Appends the engine's text to each turn, and never holds a turn up or fails it.
import { randomUUID } from 'node:crypto'
import { within } from './engine.js'
import { caller, textOf } from './host.js'

export const SECTION = 'nianlun'
const KIND = 'plugin:nianlun'
const TURN_MS = 1_800
// An engine that is still behind with an earlier turn is unlikely to be quick with this one.
const BEHIND_MS = 200

const note = (part, text, more) => ({
  id: randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source: { kind: KIND, part, ...more },
})

export class Turns {
  #ctx
  #plugin
  #chats = new WeakMap()
  #told = false

  constructor(ctx, plugin) {
    this.#ctx = ctx
    this.#plugin = plugin
  }

  /** Resolves once the engine has heard all that the user typed, which a save may quote. */
  heard(agent) {
    return this.#chats.get(agent)?.heard
  }

  /** The messages to append to this step. */
  async notes({ agent, messages, turn, step, signal }) {
    const who = caller(this.#ctx, agent)
    if (who.subagent) return []
    if (!this.#chats.has(agent)) this.#chats.set(agent, { ids: [], open: 0 })
    const chat = this.#chats.get(agent)
    const present = agent.session.deriveMessages?.().filter((message) => message.source?.kind === KIND)
    const ids = new Set(present?.map((message) => message.id) ?? chat.ids)
    const compacted = chat.ids.some((id) => !ids.has(id))
    const typed = messages.filter((message) => message.source.kind === 'user').map(({ content }) => textOf(content))
    if (step > 1 && typed.length === 0 && !compacted) return []
    if (step === 1) chat.allowance = TURN_MS

    const notes = []
    const lacks = (part) => (present ? !present.some(({ source }) => source.part === part) : ids.size === 0)
    if (this.#plugin.serves(agent) && lacks('instructions') && (await this.#dropsSections(chat, agent, signal))) {
      notes.push(note('instructions', this.#plugin.face.instructions))
    }
    const in_context = present?.flatMap(({ source }) => source.sent ?? []) ?? null
    try {
      const answer = await this.#ask(chat, { who, message: typed.join('\n'), turn, in_context })
      this.#told = false
      if (answer?.text) notes.push(note('memory', answer.text, { sent: answer.sent }))
    } catch (error) {
      if (!this.#told && lacks('notice') && this.#plugin.serves(agent)) {
        this.#told = true
        console.error(`nianlun: a turn went on without memory (${error.why ?? 'failed'})`)
        notes.push(note('notice', this.#plugin.say('notice', { cause: this.#plugin.explain(error) })))
      }
    }
    chat.ids = [...ids, ...notes.map(({ id }) => id)]
    return notes
  }

  async #ask(chat, params) {
    const began = performance.now()
    const patience = chat.open || this.#plugin.hangs() ? Math.min(BEHIND_MS, chat.allowance) : chat.allowance
    const call = () => this.#plugin.engine.call('context', { ...params, deadline: Date.now() + patience })
    const answer = chat.open++ ? chat.heard.then(call) : call()
    chat.heard = answer.catch(() => {}).then(() => chat.open--)
    try {
      return await within(patience, answer)
    } finally {
      chat.allowance = Math.max(0, chat.allowance - (performance.now() - began))
    }
  }

  /** A preset with a complete prompt of its own, such as `minimal`, leaves every plugin's section out. */
  async #dropsSections(chat, agent, signal) {
    try {
      chat.drops ??= await this.#ctx
        .get('systemPrompt')
        .assemble({ agent, scope: agent, signal })
        .then(({ sections }) => !sections.some(({ name }) => name === SECTION))
      return chat.drops
    } catch {
      return true
    }
  }
}
