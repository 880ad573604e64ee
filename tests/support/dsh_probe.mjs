// A test plugin that stands in for the person: it types slash commands and answers questions, which the SDK cannot.
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'

export async function apply(ctx, { portFile, answers: answering }) {
  const answers = []
  const questions = []
  let open = 0
  const actions = {
    answer: ({ choice }) => answers.push(choice),
    questions: () => ({ questions, open }),
    async command({ chat, line }) {
      const signal = new AbortController().signal
      return (await ctx.get('commands').execute(ctx.get('agents').get(chat), line, [], signal)).result
    },
    run: ({ code, values }) => new (async () => {}).constructor('ctx', 'values', code)(ctx, values),
  }
  if (answering) {
    ctx.on('user-questions/request', async ({ questions: [question], signal }, next) => {
      questions.push({ question: question.question, options: question.options.map(({ label }) => label) })
      if (answers.length === 0) return next()
      const choice = answers.shift()
      if (choice !== null) return { answers: [{ id: question.id, selected: [question.options[choice].label] }] }
      open++
      await new Promise((resolve) => signal.addEventListener('abort', resolve))
      open--
      throw new Error('withdrawn')
    })
  }
  const server = createServer(async (request, response) => {
    const chunks = await Array.fromAsync(request)
    try {
      const result = await actions[request.url.slice(1)](JSON.parse(Buffer.concat(chunks)))
      response.end(JSON.stringify({ result: result ?? null }))
    } catch (error) {
      response.end(JSON.stringify({ error: error.stack }))
    }
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve).unref())
  ctx.effect(() => () => server.close())
  writeFileSync(portFile, String(server.address().port))
}
