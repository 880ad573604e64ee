// Appends the engine's text to each turn, and never holds a turn up or fails it.
import { randomUUID } from 'node:crypto'
import { within } from './engine.js'
import { caller, textOf } from './host.js'

export const SECTION = 'nianlun'
const KIND = 'plugin:nianlun'
const OBSERVED = new Set(['assistant/message', 'compaction/summary', 'turn/end'])
const TURN_MS = 1_600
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
    return this.#chat(agent).heard
  }

  /** Pass on what the engine needs to know of a session's event. */
  observe(session, { type, data }) {
    if (!OBSERVED.has(type) || session.header.origin === 'subagent') return
    const agent = this.#ctx.get('agents').get(session.id)
    if (!agent) return
    const chat = this.#chat(agent)
    const tell = (method, params) => this.#inOrder(chat, method, { who: caller(this.#ctx, agent), ...params })
    if (type === 'assistant/message') chat.reply = textOf(data.message.content)
    if (type === 'compaction/summary') {
      chat.compacted = true
      tell('compacted')
    }
    if (type === 'turn/end' && chat.reply) {
      tell('replied', { text: chat.reply })
      chat.reply = ''
    }
  }

  /** The messages to append to this step. */
  async notes({ agent, messages, turn, step, signal }) {
    const who = caller(this.#ctx, agent)
    if (who.subagent) return []
    const chat = this.#chat(agent)
    const typed = messages.filter((message) => message.source.kind === 'user').map(({ content }) => textOf(content))
    if (step > 1 && typed.length === 0 && !chat.compacted) return []
    if (step === 1) chat.allowance = TURN_MS
    chat.compacted = false

    const present = agent.session.deriveMessages?.().filter((message) => message.source?.kind === KIND)
    const notes = []
    const lacks = (part) => (present ? !present.some(({ source }) => source.part === part) : turn === 1)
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
    return notes
  }

  #chat(agent) {
    if (!this.#chats.has(agent)) this.#chats.set(agent, { heard: Promise.resolve(), allowance: TURN_MS })
    return this.#chats.get(agent)
  }

  /** The engine serves calls side by side, but must hear each chat's in order. */
  #inOrder(chat, method, params) {
    const answer = chat.heard.then(() => this.#plugin.engine.call(method, params))
    chat.heard = answer.catch(() => {})
    return answer
  }

  async #ask(chat, params) {
    const began = performance.now()
    const patience = chat.behind || this.#plugin.hangs() ? Math.min(BEHIND_MS, chat.allowance) : chat.allowance
    const answer = this.#inOrder(chat, 'context', { ...params, deadline: Date.now() + patience })
    chat.behind = true
    chat.heard.then(() => (chat.behind = false))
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
