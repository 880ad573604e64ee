// The browser half: the panel in a frame, and a card under each turn that changed the memory.
window.__ModuleLoader__.load({
  id: 'nianlun',
  factory(require) {
    const { createElement: h, useEffect, useState } = require('react')
    const ID = 'nianlun'
    const PANEL = 'api/nianlun/panel'
    const name = () => document.documentElement.lang.startsWith('zh') ? '年轮' : 'Nianlun'

    const Icon = ({ size = 16 }) =>
      h('svg', { width: size, height: size, viewBox: '0 0 24 24', fill: 'none', stroke: 'currentColor', strokeWidth: 1.6, 'aria-hidden': true },
        h('circle', { cx: 12, cy: 12, r: 10 }), h('circle', { cx: 11.4, cy: 12.5, r: 6.4 }), h('circle', { cx: 10.9, cy: 12.9, r: 2.9 }))

    function Page() {
      // The panel notes where it was left.
      const [src] = useState(() => PANEL + (window.nianlunLeft?.search ?? ''))
      return h('iframe', { src, title: name(), style: { display: 'block', width: '100%', height: '100%', border: 0 } })
    }

    const styles = {
      card: { margin: '8px 0', padding: '6px 12px', border: '1px solid rgba(176, 101, 58, .3)', borderRadius: 10,
        background: 'rgba(176, 101, 58, .06)', fontSize: 13, lineHeight: '22px' },
      row: { display: 'flex', alignItems: 'center', gap: 8, padding: '2px 0' },
      label: { display: 'flex', alignItems: 'center', gap: 6, flex: 'none', opacity: 0.65 },
      text: { flex: 1, minWidth: 0, overflow: 'hidden', textOverflow: 'ellipsis', whiteSpace: 'nowrap' },
      undo: { flex: 'none', padding: 0, border: 0, background: 'none', color: 'inherit', font: 'inherit',
        textDecoration: 'underline', cursor: 'pointer' },
    }

    const ask = (query, options) => fetch(`${PANEL}?${new URLSearchParams(query)}`, options).then(reply => reply.json())

    function Card({ sessionId, turn }) {
      const [card, setCard] = useState()
      const [error, setError] = useState()
      const [undos, setUndos] = useState(0)
      useEffect(() => {
        let shown = true
        // With the engine away there is simply no card.
        ask({ card: sessionId, turn: turn.turn }).then(found => shown && setCard(found), () => {})
        return () => { shown = false }
      }, [sessionId, turn.turn, undos])
      if (!card?.rows?.length) return null

      const undo = async id => {
        const headers = { 'Content-Type': 'application/json', 'X-Nianlun': '1' }
        const reply = await ask({ do: 'undo' }, { method: 'POST', headers, body: JSON.stringify({ id }) })
          .catch(() => ({ error: card.offline }))
        setError(reply.error)
        setUndos(count => count + 1)
      }
      return h('div', { style: styles.card, role: 'group', 'aria-label': name(), 'data-nianlun-card': '' },
        card.rows.map(row => h('div', { key: row.id, style: styles.row },
          h('span', { style: styles.label }, h(Icon, { size: 14 }), row.label),
          h('span', { title: row.text, style: { ...styles.text, textDecoration: row.undone ? 'line-through' : 'none' } }, row.text),
          row.undoable && h('button', { style: styles.undo, onClick: () => undo(row.id) }, card.undo))),
        error && h('div', { role: 'alert' }, error))
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        const add = (options, view) => ctx.slots.inject(options.name, () => ctx.slots.register(options, view))
        add({ name: 'sidebar.panellist', id: ID, order: 50, label: name }, Icon)
        add({ name: 'main', key: ID }, Page)
        add({ name: 'conversation.chat.turnTail', id: ID }, Card)
      },
    }
  },
})
