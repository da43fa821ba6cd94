// Stands in for OpenCode:  plugin-host.ts PLUGIN < calls
// Each line of input is a call of one of the plugin's hooks, and each line of output is what came of it.
import { pathToFileURL } from "node:url";

const toasts: string[] = [];
const client = { app: { log: async () => {} }, tui: { showToast: async ({ body }) => toasts.push(body.message) } };
const [plugin] = Object.values(await import(pathToFileURL(process.argv[2]).href));
const hooks = await plugin({ client, directory: process.cwd(), worktree: process.cwd() });

for (const line of (await Bun.stdin.text()).split("\n").filter(Boolean)) {
  const { hook, event, input = { event }, output = { env: {} } } = JSON.parse(line);
  const thrown = await hooks[hook]?.(input, output).then(
    () => undefined,
    (error) => error.message,
  );
  // A toast is not waited for.
  await new Promise(setImmediate);
  console.log(JSON.stringify({ output, thrown, toasts: toasts.splice(0) }));
}
