// The entry point of the compiled program, which is the hook or the `agents` command by the name that it is run under.
// The hook in it is agent-hook.ts, which install/src/compile.ts has bundled by itself beforehand.
import { realpathSync } from "node:fs";
import { resolve } from "node:path";

const argv = process.argv.slice(2);

if (argv[0] === "--launched-by") runFor(argv[1] ?? "", argv.slice(2));
else if (/(^|\/)agent-hook$/.test(process.argv0)) require(process.env.ABREAST_HOOK_BUNDLE as string);
else runCommand(argv);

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
