// Forms are sent as JSON and pages are redrawn in place, so a failure never costs what was typed.
'use strict'

const all = (selector, root = document) => [...root.querySelectorAll(selector)]
const word = name => document.body.dataset[name]
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

function followHostTheme() {
  const host = window.frameElement?.ownerDocument
  if (!host) return
  const follow = () => {
    document.documentElement.dataset.theme = host.body.hasAttribute('data-ds-dark-theme') ? 'dark' : 'light'
  }
  follow()
  const watcher = new MutationObserver(follow)
  watcher.observe(host.body, { attributes: true })
  addEventListener('pagehide', () => watcher.disconnect())
}

function isEdited(field) {
  if (field.type === 'checkbox' || field.type === 'radio') return field.checked !== field.defaultChecked
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex(o => o.defaultSelected))
  return 'defaultValue' in field && field.value !== field.defaultValue
}

const isTyped = field => field.matches('textarea, input[type=text], input[type=number]') && isEdited(field)
const drafts = () => all('form[data-do][id]').filter(form => [...form.elements].some(isTyped))

// DSH drops the frame, without asking, when its user turns to a chat. The place and the drafts wait in its memory.
function resumeInHost() {
  if (!window.frameElement) return
  const host = parent
  const left = host.nianlunLeft?.search === location.search ? JSON.parse(host.nianlunLeft.drafts) : []
  for (const [id, fields] of left) {
    const form = document.getElementById(id)
    for (const [name, defaultValue, value] of fields) Object.assign(form?.elements[name] ?? {}, { defaultValue, value })
    form?.closest('details')?.setAttribute('open', '')
  }
  addEventListener('pagehide', () => {
    const fieldsOf = form => [...form.elements].filter(field => isEdited(field) || field.name === 'rev')
    const kept = drafts().map(form => [form.id, fieldsOf(form).map(field => [field.name, field.defaultValue, field.value])])
    host.nianlunLeft = { search: location.search, drafts: JSON.stringify(kept) }
  })
}

// `data-as` shapes a value; `data-optional` leaves it out when empty; a `data-edits` form sends only what changed.
function argumentsOf(form, button) {
  const values = JSON.parse(form.dataset.with ?? '{}')
  for (const field of form.elements) {
    if (!field.name || field.type === 'submit' || field.disabled) continue
    if ('edits' in form.dataset && !field.matches('[type=hidden], [data-always]') && !isEdited(field)) continue
    if ('optional' in field.dataset && !field.value.trim()) continue
    const pieces = separator => field.value.split(separator).map(piece => piece.trim()).filter(Boolean)
    const shape = field.dataset.as
    if (shape === 'picked') values[field.name] = [...values[field.name] ?? [], ...field.checked ? [field.value] : []]
    else if (shape === 'lines') values[field.name] = pieces('\n')
    else if (shape === 'words') values[field.name] = pieces(/[,，、;；]/)
    else if (field.type === 'checkbox') values[field.name] = field.checked
    else if (field.type !== 'radio' || field.checked) values[field.name] = field.value
  }
  return { ...values, ...JSON.parse(button?.dataset.with ?? '{}') }
}

async function call(url, options) {
  let response
  try {
    response = await fetch(url, options)
    return { ...await response.json(), httpStatus: response.status }
  } catch {
    return { error: word(response?.status === 401 ? 'loggedOut' : 'offline') }
  }
}

async function perform(action, values, onProgress) {
  let reply = await call('?' + new URLSearchParams({ do: action, persona: word('persona') }), {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'X-Nianlun': '1' },
    body: JSON.stringify(values),
    // A setting is sent as its field is left, which may be by a click on a link.
    keepalive: action === 'settings.set',
  })
  while (reply.job) {
    onProgress?.(reply)
    await new Promise(resolve => setTimeout(resolve, 150))
    reply = await call('?' + new URLSearchParams({ job: reply.job }))
  }
  return reply
}

async function load(url, signal) {
  const response = await fetch(url, { signal })
  return new DOMParser().parseFromString(await response.text(), 'text/html')
}

// Other forms with unsaved text, open sections, the focus and the scroll position all survive.
async function redraw(url, sent) {
  const moved = url !== undefined
  let page = await load(url ?? location.href)
  if (!page.querySelector('#frame') && !moved) page = await load(url = document.querySelector('nav [aria-current]').href)
  if (!page.querySelector('#frame')) return location.assign(url)
  if (url) history.pushState(null, '', url)
  const kept = drafts().filter(form => form !== sent)
  const open = all('details[id][open]').filter(section => !(section.contains(sent) && 'closes' in section.dataset))
  const focused = document.activeElement?.id || sent?.closest('[id][tabindex]')?.id
  const top = url ? 0 : scrollY
  document.querySelector('#frame').replaceWith(page.querySelector('#frame'))
  Object.assign(document.body.dataset, page.body.dataset)
  document.documentElement.lang = page.documentElement.lang
  document.title = page.title
  if (!url) {
    for (const form of kept) document.getElementById(form.id)?.replaceWith(form)
    for (const section of open) document.getElementById(section.id)?.setAttribute('open', '')
  }
  ;(document.getElementById(focused) ?? document.querySelector('main')).focus({ preventScroll: true })
  scrollTo(0, top)
}

let toastTimer
function toast(message, change) {
  const box = document.querySelector('#toast')
  const undo = async () => {
    const reply = await perform('undo', { id: change })
    if (!reply.error) await redraw()
    toast(reply.error ?? reply.message)
  }
  box.replaceChildren(make('span', {}, message))
  if (change) box.append(make('button', { onclick: undo }, word('undo')))
  clearTimeout(toastTimer)
  toastTimer = setTimeout(() => box.replaceChildren(), 10000 + 60 * message.length)
}

function notice(form, ...content) {
  const box = make('div', { className: 'notice', role: 'alert' }, ...content)
  form.append(box)
  box.scrollIntoView({ block: 'nearest' })
}

// Puts the present text beside the owner's, and arms the form so that saving again is a choice.
async function showBoth(form) {
  const present = (await load(form.dataset.source ?? location.href)).getElementById(form.id)
  if (!present?.elements.rev) return false
  const theirs = []
  for (const field of form.elements) {
    const other = field.name && present.elements[field.name]
    if (!other || field.type === 'hidden' || other.defaultValue === field.defaultValue) continue
    if (isEdited(field)) {
      const label = field.labels[0]?.querySelector('span')?.textContent ?? ''
      theirs.push(make('small', {}, label), make('blockquote', { className: 'text' }, other.defaultValue))
    } else {
      field.value = other.defaultValue
    }
    field.defaultValue = other.defaultValue
  }
  form.elements.rev.value = present.elements.rev.value
  notice(form, make('p', {}, word(theirs.length ? 'changed' : 'changedAround')), ...theirs)
  return true
}

function download({ name, text }) {
  const href = URL.createObjectURL(new Blob([text]))
  make('a', { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60000)
}

async function submit(form, button) {
  if (form.ariaBusy) return
  form.ariaBusy = 'true'
  for (const old of all('.notice', form)) old.remove()
  // The report of an earlier try would pass for this one's.
  const report = document.getElementById(form.dataset.into)
  if (!report?.contains(form)) report?.replaceChildren()
  const bar = make('progress')
  const typed = [...form.elements].filter(isTyped).map(field => [field, field.value])
  const reply = await perform(button?.dataset.do ?? form.dataset.do, argumentsOf(form, button), ({ done, total }) => {
    if (total) Object.assign(bar, { max: total, value: done })
    form.append(bar)
  })
  bar.remove()
  form.ariaBusy = null
  if (reply.error) {
    if (reply.httpStatus === 409 && form.elements.rev && await showBoth(form)) return
    if (reply.httpStatus === 409 && form.dataset.taken) return notice(form, form.dataset.taken)
    return 'quiet' in form.dataset ? toast(reply.error) : notice(form, reply.error)
  }
  if (reply.file) return download(reply.file)
  // The server has escaped this, like any page.
  if (reply.html) return void (document.getElementById(form.dataset.into).innerHTML = reply.html)
  // Redrawing would interrupt typing in the next setting.
  if (form.matches('[data-instant]') && typed.length) for (const [field, value] of typed) field.defaultValue = value
  else await redraw(button?.dataset.then ?? form.dataset.then, form)
  toast(reply.message, reply.undo)
}

let searching
async function search(form) {
  searching?.abort()
  const { signal } = searching = new AbortController()
  const url = '?' + new URLSearchParams([...new FormData(form)].filter(([, value]) => value))
  await new Promise(resolve => setTimeout(resolve, 120))
  try {
    const page = await load(url, signal)
    const found = page.querySelector('#results')?.childNodes ?? [page.querySelector('.notice') ?? word('loggedOut')]
    const kept = drafts()
    document.querySelector('#results').replaceChildren(...found)
    for (const draft of kept.filter(draft => !draft.isConnected)) {
      document.getElementById(draft.id)?.replaceWith(draft)
      if (!draft.isConnected) document.querySelector('#results').prepend(draft)
      draft.closest('details')?.setAttribute('open', '')
    }
    history.replaceState(null, '', url)
  } catch {
    if (!signal.aborted) toast(word('offline'))
  }
}

followHostTheme()

addEventListener('DOMContentLoaded', () => {
  resumeInHost()
  document.querySelector('form[data-at-once]')?.requestSubmit()
})

document.addEventListener('submit', event => {
  const form = event.target
  if (!form.matches('[data-do], [data-search]')) return
  event.preventDefault()
  if (form.dataset.do) submit(form, event.submitter)
  else search(form)
})

for (const type of ['input', 'compositionend']) {
  document.addEventListener(type, ({ target, isComposing }) => {
    if (target.form?.matches('[data-search]') && !isComposing) search(target.form)
  })
}

document.addEventListener('change', async ({ target }) => {
  const { form } = target
  if (target.matches('[data-all]')) for (const box of form.elements) if (box.dataset.as) box.checked = target.checked
  if (target.matches('[data-fills]') && target.files[0]) form.elements[target.dataset.fills].value = await target.files[0].text()
  if (form?.matches('[data-instant]')) form.requestSubmit()
})

document.addEventListener('click', ({ target }) => {
  if (!target.matches('button[type=reset]')) return
  target.form.querySelector('.notice')?.remove()
  target.closest('details')?.removeAttribute('open')
})

document.addEventListener('toggle', ({ target }) => {
  if (target.open && target.contains(document.activeElement)) target.querySelector('textarea, input[type=text]')?.focus()
}, true)

document.addEventListener('keydown', event => {
  const { target, key } = event
  if (event.isComposing) return
  if (key === 'Enter' && (event.ctrlKey || event.metaKey)) {
    event.preventDefault()
    target.form?.requestSubmit(target.form.querySelector('button.primary'))
  } else if (key === 'Escape') {
    const section = target.closest('details[open]')
    section?.removeAttribute('open')
    section?.querySelector('summary').focus()
  } else if (key === '/' && !target.matches('input, textarea, select')) {
    event.preventDefault()
    document.querySelector('input[type=search]')?.focus()
  }
})

addEventListener('popstate', () => {
  if (!location.hash) location.reload()
})
addEventListener('beforeunload', event => {
  if (drafts().some(form => !form.matches('[data-into], [data-instant][aria-busy]'))) event.preventDefault()
})
