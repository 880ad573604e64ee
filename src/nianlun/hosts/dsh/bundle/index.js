// Nianlun's DSH plugin. It only forwards: every decision about memory is the Python engine's.
import { within } from './engine.js'
import { trespass } from './guard.js'
import { caller } from './host.js'
import { Plugin } from './plugin.js'
import { SECTION, Turns } from './turns.js'

export const name = 'nianlun'

const BOOT_MS = 3_000
const TOOL_MS = 60_000
const RELOAD = /^\s*(reload|重载)\s*$/i
const PANEL_HEADERS = ['content-type', 'host', 'if-none-match', 'origin', 'sec-fetch-site', 'x-nianlun']
// The host methods behind each feature. None is required: DSH starts without them, and status names the loss.
const NEEDS = {
  tools: ['tools.register'],
  guard: ['tools.guard'],
  prompt: ['systemPrompt.section'],
  commands: ['commands.register'],
  questions: ['userQuestions.ask'],
  model: ['llm.stream', 'agentDefaultModel.currentSelection'],
  transcripts: ['sessionQuery.listSessions', 'sessionQuery.readSession'],
  panel: ['connection.fetch.register', 'webServer'],
}

export async function apply(ctx, config) {
  const plugin = new Plugin(ctx, config ?? {})
  const turns = new Turns(ctx, plugin)
  const failed = new Set()
  ctx.effect(() => () => plugin.engine.close())

  const fail = (feature, error) => {
    if (!failed.has(feature)) console.error(`nianlun: this DSH lacks the feature "${feature}" ${error?.name ?? ''}`)
    failed.add(feature)
  }
  const mount = (feature, services, register) =>
    ctx.inject(services, (inner) => {
      try {
        register(inner)
      } catch (error) {
        fail(feature, error)
      }
    })
  const offered = (path) => path.split('.').reduce((owner, key) => (owner === ctx ? ctx.get(key) : owner?.[key]), ctx)
  const lost = () => [...new Set([...Object.keys(NEEDS).filter((key) => !NEEDS[key].every(offered)), ...failed])]

  // What a request has carried stays as it is until DSH restarts, or every open chat would lose its prompt cache.
  let prefix = plugin.face
  let begun = false
  let offerTools
  plugin.onFace = () => {
    if (begun) return
    prefix = plugin.face
    offerTools?.()
  }

  mount('tools', ['tools'], ({ tools }) => {
    let disposers = []
    const offer = () => {
      for (const dispose of disposers) dispose()
      disposers = prefix.tools.map((definition) => tools.register(tool(ctx, plugin, turns, definition)))
    }
    offer()
    offerTools = offer
  })
  mount('guard', ['tools'], ({ tools }) => tools.guard((exec) => refusal(ctx, plugin, exec)))
  mount('prompt', ['systemPrompt'], ({ systemPrompt }) => {
    const text = (context) => (plugin.serves(context?.agent) ? prefix.instructions : '')
    systemPrompt.section({ name: SECTION, order: 100, text, interpolate: false })
  })
  mount('commands', ['commands'], ({ commands }) => commands.register(command(ctx, plugin, lost)))
  mount('panel', ['connection', 'webServer'], ({ connection }) => connection.fetch.register(panelRoute(plugin)))

  ctx.on('system-prompt/assemble', async (_assembly, context, next) => {
    const assembly = await next()
    if (plugin.serves(context?.agent)) return assembly
    return { ...assembly, tools: assembly.tools.filter(({ name }) => !prefix.tools.some((own) => own.name === name)) }
  })
  ctx.on('session/event', (session, event) => {
    try {
      turns.observe(session, event)
    } catch (error) {
      fail('events', error)
    }
  })
  ctx.on('agent/pre-step', async (step, next) => {
    // Status cannot name this loss, being a command itself.
    if (!begun && lost().includes('commands')) fail('commands')
    begun = true
    const decision = await next()
    // A first step with no input ends the turn; a message of ours would turn it into a request.
    const enters = decision.kind === 'enter' && (step.step > 1 || decision.messages.length > 0)
    if (!enters || step.signal.aborted) return decision
    try {
      return { ...decision, messages: [...decision.messages, ...(await turns.notes(step))] }
    } catch (error) {
      fail('context', error)
      return decision
    }
  })

  // The first turn reports an engine that does not come up.
  await within(BOOT_MS, plugin.engine.call('hello', {})).catch(() => {})
}

const tool = (ctx, plugin, turns, definition) => ({
  ...definition,
  output: { schema: { type: 'string' }, render: (_arguments, text) => [{ type: 'text', text }] },
  execute: (args, { agent, signal }) => {
    const params = { who: caller(ctx, agent), name: definition.name, arguments: args ?? {} }
    return plugin.request('tool', params, { agent, signal, patience: TOOL_MS, after: turns.heard(agent) })
  },
})

function refusal(ctx, plugin, { name, arguments: args, agent }) {
  const where = trespass(name, args, (agent && caller(ctx, agent).cwd) ?? process.cwd(), plugin.face.guarded)
  return where && plugin.say(where)
}

const command = (ctx, plugin, lost) => ({
  name: 'nianlun',
  description: plugin.say('command'),
  input: { hint: 'status | search | undo | reload | persona | preset | mode | incognito | dream | inbox | help' },
  recordInput: false,
  async handler({ agent, rawInput, signal }) {
    try {
      if (RELOAD.test(rawInput)) await plugin.engine.revive()
      const params = { who: caller(ctx, agent), line: rawInput, lost: lost() }
      return { kind: 'success', text: await plugin.request('command', params, { agent, signal }) }
    } catch (error) {
      return { kind: 'error', text: error.message }
    }
  },
})

// Routes of `connection.fetch` need the login cookie. Those of `webServer.register` would be open to the agent's shell.
const panelRoute = (plugin) => ({
  path: '/api/nianlun/panel',
  methods: ['GET', 'POST'],
  requestBody: 'buffered',
  async fetch(request) {
    try {
      const params = {
        method: request.method,
        target: new URL(request.url).search.slice(1),
        headers: Object.fromEntries([...request.headers].filter(([name]) => PANEL_HEADERS.includes(name))),
        body: Buffer.from(await request.arrayBuffer()).toString('base64'),
      }
      const { status, headers, body } = await plugin.request('panel', params, { signal: request.signal })
      return new Response(body ? Buffer.from(body, 'base64') : null, { status, headers })
    } catch (error) {
      return new Response(error.message, { status: 503, headers: { 'content-type': 'text/plain; charset=utf-8' } })
    }
  },
})
