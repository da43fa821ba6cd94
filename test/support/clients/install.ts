import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";

const CLAUDE_CODE_VERSION = "2.1.358";
const CODEX_VERSION = "0.177.3";

const cache = join(
  import.meta.dir,
  `../../../node_modules/.cache/clients/claude-code-${CLAUDE_CODE_VERSION}-codex-${CODEX_VERSION}`,
);
const codexTarget = `${process.arch === "arm64" ? "aarch64" : "x86_64"}-unknown-linux-musl`;

/** Tests run these copies only, never a client that the machine has installed and signed in. */
export const binaries = {
  claudeCode: join(cache, `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`),
  codex: join(cache, `node_modules/@openai/codex-linux-${process.arch}/vendor/${codexTarget}/bin/codex`),
};

export async function installClients(): Promise<void> {
  if (existsSync(cache)) return;
  // The folder gets its name last, so a download that was cut short is not taken for a whole one.
  const staging = `${cache}.${process.pid}`;
  mkdirSync(staging, { recursive: true });
  try {
    const packages = [`@anthropic-ai/claude-code@${CLAUDE_CODE_VERSION}`, `@openai/codex@${CODEX_VERSION}`];
    await Bun.$`npm install --prefix ${staging} --ignore-scripts --no-audit --no-fund ${packages}`.quiet();
    if (!existsSync(cache)) renameSync(staging, cache);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
