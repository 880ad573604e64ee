// What the engine may ask of DSH: a question to the person, a completion, transcripts.
import { stat } from 'node:fs/promises'

const COMPLETION_MS = 600_000

export const textOf = (content) =>
  content
    .filter((block) => block.type === 'text')
    .map((block) => block.text)
    .join('\n')

function optional(read) {
  try {
    return read()
  } catch {
    return undefined
  }
}

/** Who calls. The preset is read at each use, since the web UI creates an agent before the user picks one. */
export function caller(ctx, agent) {
  const subagent = agent.session.header.origin === 'subagent'
  let root = agent
  while (root.session.header.origin === 'subagent') {
    const parent = ctx.get('agents')?.get?.(root.session.header.parentSession)
    if (!parent) break
    root = parent
  }
  return {
    chat: root.id,
    forked_from: root.session.header.parentSession ?? null,
    cwd: optional(() => ctx.get('workingDirectory').get(agent.session)) ?? agent.session.header.cwd ?? null,
    preset: optional(() => ctx.get('agentPresets').composedPreset(root.ctx)) ?? null,
    subagent,
  }
}

export const hostMethods = (ctx) => ({
  async ask({ question, options }, { agent, signal }) {
    if (!agent) return null
    const questions = [{ id: 'nianlun', question, options: options.map((label) => ({ label })) }]
    const { answers } = await ctx.get('userQuestions').ask({ agent, signal, questions })
    return answers[0]?.selected[0]
  },

  route: () => ctx.get('llm')?.stream && ctx.get('agentDefaultModel').currentSelection(),

  async complete({ provider, model, system, prompt, max_tokens }, { signal }) {
    const llm = ctx.get('llm')
    const request = { provider, model, maxTokens: max_tokens }
    // Thinking is paid from the same allowance as the answer, but not every model can switch it off.
    const plain = { ...request, reasoningEffort: 'off' }
    const config = await llm.resolveCallConfig?.(plain).then(() => plain, () => request)
    const completion = { text: '', tokens: 0, failure: 'no answer' }
    for await (const chunk of llm.stream({
      ...(config ?? request),
      system,
      messages: [{ role: 'user', content: [{ type: 'text', text: prompt }] }],
      signal: AbortSignal.any([AbortSignal.timeout(COMPLETION_MS), ...(signal ? [signal] : [])]),
    })) {
      if (chunk.type === 'text-delta') completion.text += chunk.text
      if (chunk.type === 'usage') completion.tokens = tokensOf(chunk.usage)
      // An HTTP failure does not throw.
      if (chunk.type === 'finish') completion.failure = failureOf(chunk.reason)
    }
    return completion
  },

  async sessions({ since }) {
    const ids = []
    for (const { header, live } of await ctx.get('sessionQuery').listSessions()) {
      if (header.origin !== 'subagent' && (live || (await writtenAt(ctx, header)) > since)) ids.push(header.id)
    }
    return ids
  },

  async transcript({ chat, since }) {
    const { session, events, inheritedEventCount } = await ctx.get('sessionQuery').readSession(chat)
    const messages = []
    let preset = session.agentPreset ?? null
    let route = null
    let turn = null
    let routed = 0
    // A message belongs to the model that answered it, which is only known afterwards.
    const settle = () => {
      while (routed < messages.length) messages[routed++].route = route
    }
    for (const [index, { type, time, data }] of events.entries()) {
      if (type === 'agent-preset/selected') preset = data.agentPreset
      if (type === 'request/header') route = data.header.config
      if (type === 'turn/start') turn = data.turn
      const typed = type === 'user/message' && data.source.kind === 'user'
      // A fork begins with its parent's events, which are the parent's to report.
      if (index < inheritedEventCount || time <= since || !(typed || type === 'assistant/message')) continue
      const text = textOf(typed ? data.content : data.message.content)
      if (text) messages.push({ role: typed ? 'user' : 'assistant', text, time, turn })
      if (!typed) settle()
    }
    settle()
    return { preset, messages }
  },
})

const tokensOf = (usage) => usage.totalTokens ?? (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0)

const failureOf = ({ kind, failure }) => (kind === 'stop' ? '' : [kind, failure?.code].filter(Boolean).join(': '))

/** Spares reading years of old logs every night. A log that cannot be dated counts as new. */
async function writtenAt(ctx, header) {
  try {
    return (await stat(ctx.get('sessionPersistence').locate(header).path)).mtimeMs
  } catch {
    return Infinity
  }
}
