// A contender's process in Node. Its argument names the file of its commands.
const { commands } = require(`./${process.argv[2]}.cjs`);

process.on('message', async ({ command, args }) => {
  try {
    process.send({ result: await commands[command](...args) });
  } catch (error) {
    process.send({ error: String(error?.message ?? error) });
  }
});
