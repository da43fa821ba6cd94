// The entry point of the compiled program, which is the hook or the `agents` command by the name that it is run under.
// Each part is loaded only when it is called for, so that a hook pays nothing for the commands.
import { realpathSync } from "node:fs";
import { resolve } from "node:path";

const argv = process.argv.slice(2);

if (argv[0] === "--launched-by") runFor(argv[1] ?? "", argv.slice(2));
else if (/(^|\/)agent-hook$/.test(process.argv0)) runHook(argv[0]);
else runCommand(argv);

/** Unlike `import`, `require` needs no turn of the event loop, which a hook otherwise never starts. */
function runHook(client: string | undefined): void {
  const hook: typeof import("../src/hook/run.ts") = require("../src/hook/run.ts");
  hook.runHook(client);
}

async function runCommand(words: string[]): Promise<void> {
  const { main } = await import("../src/main.ts");
  await main(words);
}

/** Runs the command for a package's launcher, or hands it back if this program was not compiled from that package. */
async function runFor(launcher: string, words: string[]): Promise<void> {
  const { checkStamp } = await import("@abreast/install/origin");
  const packageRoot = resolve(realpathSync(launcher), "../../../..");
  if (checkStamp(process.execPath, packageRoot) === "valid") await runCommand(words);
  else process.execve?.("/bin/sh", ["sh", launcher, "--from-source", ...words], process.env);
}
