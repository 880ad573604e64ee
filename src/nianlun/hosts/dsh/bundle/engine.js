// The Python engine as a child process: two-way JSON-RPC, one message a line.
import { spawn } from 'node:child_process'
import { StringDecoder } from 'node:string_decoder'
import { setTimeout as pause } from 'node:timers/promises'

const PING_MS = 250
// A live engine answers pings however busy it is, so this much silence means that it hangs.
const HUNG_MS = 20_000
const REVIVE_MS = 2_000
const EXIT_MS = 2_000
const LONGEST_PAUSE_MS = 60_000
const SHOWN_ERROR = 1
const PASSED = new RegExp(
  '^(PATH|PATHEXT|HOME|HOMEDRIVE|HOMEPATH|USER|USERNAME|USERPROFILE|LOGNAME|(LOCAL)?APPDATA|PROGRAMDATA|SYSTEMROOT|' +
    'SYSTEMDRIVE|WINDIR|COMSPEC|TEMP|TMP|TMPDIR|TZ|LANG|LANGUAGE|LC_\\w+|XDG_\\w+|WIN_PD_OVERRIDE_\\w+|DISPLAY|' +
    'WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|LD_LIBRARY_PATH|NIANLUN_(VAULT|ENCODER)|HF_(ENDPOINT|HOME|HUB_OFFLINE)|' +
    '(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR))$',
  'i',
)

/** The engine gave no answer. `why` is absent, stopped or slow; `detail` is for the owner. */
export class Unavailable extends Error {
  constructor(why, detail = '') {
    super(`${why} ${detail}`.trim())
    this.why = why
    this.detail = detail
  }
}

export class Engine {
  #command
  #methods
  #child
  #calls = new Map()
  #serial = 0
  #pinged
  #watch
  #failures = 0
  #failure
  #retryAt = 0
  #closed = false

  /** `command()` gives the program and its arguments; `methods` are what the engine may ask of the host. */
  constructor(command, methods) {
    this.#command = command
    this.#methods = methods
  }

  /** For how many milliseconds a ping has gone unanswered. */
  get silence() {
    return this.#pinged === undefined ? 0 : performance.now() - this.#pinged
  }

  /**
   * `agent` and `signal` are lent to whatever the engine asks of the host while it serves this call.
   * `patience` is in milliseconds; time spent waiting for the host, or for the person, does not count.
   */
  call(method, params, { agent, signal, patience = Infinity } = {}) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      const child = (this.#child ??= this.#start())
      const id = ++this.#serial
      const over = new AbortController()
      const settle = (how) => (value) => {
        this.#calls.delete(id)
        over.abort()
        how(value)
      }
      const call = { agent, signal: over.signal, patience, resolve: settle(resolve), reject: settle(reject) }
      call.cancel = (reason) => {
        send(child, { method: '$/cancel', params: { id } })
        call.reject(reason)
      }
      signal?.addEventListener('abort', () => call.cancel(signal.reason), { signal: over.signal })
      this.#calls.set(id, call)
      send(child, { id, method, params })
      this.#watch ??= setInterval(() => this.#look(), PING_MS).unref()
    })
  }

  /** Let the next call start an engine at once, in place of one that failed or hangs. */
  async revive() {
    const child = this.#child
    if (child) this.#ping()
    while (this.#pinged !== undefined && this.silence < REVIVE_MS) await pause(20)
    if (this.#pinged !== undefined) this.#lose(child, new Unavailable('slow'))
    this.#retryAt = 0
  }

  close() {
    this.#closed = true
    const child = this.#child
    child?.stdin.end()
    setTimeout(() => child?.kill('SIGKILL'), EXIT_MS).unref()
  }

  #start() {
    if (this.#closed) throw new Unavailable('stopped')
    if (performance.now() < this.#retryAt) throw this.#failure
    const [program, ...args] = this.#command()
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED.test(name)))
    const child = spawn(program, args, { env, windowsHide: true })
    const kill = () => child.kill('SIGKILL')
    let lastWords = ''
    process.once('exit', kill)
    child.on('error', (error) => this.#lose(child, new Unavailable('absent', `${program}: ${error.code}`)))
    child.on('close', (code, signal) => {
      process.off('exit', kill)
      this.#lose(child, new Unavailable('stopped', lastWords.slice(0, 300) || String(signal ?? code)))
    })
    child.stdin.on('error', () => {})
    eachLine(child.stdout, (line) => this.#receive(child, line))
    eachLine(child.stderr, (line) => console.error(`nianlun: ${(lastWords = line)}`))
    return child
  }

  #lose(child, failure) {
    if (this.#child !== child) return
    child.kill('SIGKILL')
    this.#child = this.#pinged = undefined
    this.#failure = failure
    this.#retryAt = performance.now() + Math.min(LONGEST_PAUSE_MS, 500 * (2 ** this.#failures++ - 1))
    for (const call of [...this.#calls.values()]) call.reject(failure)
  }

  // Runs only while an answer is awaited, so that an idle engine is never woken.
  #look() {
    for (const call of this.#calls.values()) {
      if (!call.asking && (call.patience -= PING_MS) < 0) call.cancel(new Unavailable('slow'))
    }
    if (this.silence > HUNG_MS) this.#lose(this.#child, new Unavailable('slow'))
    else if (this.#calls.size > 0) this.#ping()
    else if (this.#pinged === undefined) this.#watch = void clearInterval(this.#watch)
  }

  #ping() {
    if (this.#pinged !== undefined) return
    this.#pinged = performance.now()
    send(this.#child, { method: '$/ping' })
  }

  #receive(child, line) {
    let message
    try {
      message = JSON.parse(line)
    } catch {
      // A wrapper script or a site hook may print before the engine takes the stream over.
      return
    }
    if (this.#child !== child || message?.jsonrpc !== '2.0') return
    this.#pinged = undefined
    if (message.id === undefined) return
    if (message.method) return void this.#answer(child, message)
    const call = this.#calls.get(message.id)
    if (message.error) return call?.reject(new Error(message.error.message))
    this.#failures = 0
    call?.resolve(message.result)
  }

  async #answer(child, { id, method, params }) {
    const call = this.#calls.get(params.during) ?? {}
    try {
      if (params.during && !call.signal) throw new Error('cancelled')
      call.asking = true
      send(child, { id, result: (await this.#methods[method](params, call)) ?? null })
    } catch (error) {
      send(child, { id, error: { code: SHOWN_ERROR, message: String(error?.message ?? error) } })
    } finally {
      call.asking = false
    }
  }
}

function send(child, message) {
  // Half of a surrogate pair, as left by cutting a text, has no UTF-8 form.
  const whole = (_, value) => (typeof value === 'string' ? value.toWellFormed() : value)
  child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message }, whole)}\n`)
}

// Not readline, which also breaks lines at U+2028.
function eachLine(stream, listener) {
  const decoder = new StringDecoder('utf8')
  let rest = ''
  stream.on('data', (data) => {
    const lines = decoder.write(data).split('\n')
    lines[0] = rest + lines[0]
    rest = lines.pop()
    for (const line of lines) if (line.trim()) listener(line.trimEnd())
  })
}

/** The promise's outcome, unless that takes more than `ms` or `signal` aborts. The work itself goes on. */
export function within(ms, promise, signal) {
  const over = new AbortController()
  const late = pause(ms, undefined, { signal: AbortSignal.any([over.signal, signal ?? over.signal]) }).then(() => {
    throw new Unavailable('slow')
  })
  return Promise.race([promise, late]).finally(() => over.abort())
}
