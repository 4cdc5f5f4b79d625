// A contender's process in Node.
const { commands } = require('./commands.cjs');

process.on('message', async ({ command, args }) => {
  try {
    process.send({ result: await commands[command](...args) });
  } catch (error) {
    process.send({ error: String(error?.message ?? error) });
  }
});
