import { existsSync } from "node:fs";
import type { Session } from "@abreast/coord";
import { adapters, type ContextUse } from "@abreast/hooks";

/** One line of a transcript can hold a whole file or image, so the search starts small and doubles. */
const FIRST_BYTES = 128 * 1024;
const MOST_BYTES = 64 * 1024 * 1024;

/** The tokens in a session's context and the size of its window, as far as its client has told. */
export async function contextOf({ client, facts }: Session): Promise<Partial<ContextUse>> {
  const adapter = adapters.find(({ name }) => name === client);
  const { transcript } = facts;
  const use =
    adapter && transcript && existsSync(transcript) ? await lastUse(transcript, adapter.contextUse) : undefined;
  return { tokens: use?.tokens ?? facts.context_tokens, window: use?.window ?? facts.context_window };
}

async function lastUse(path: string, read: (line: string) => ContextUse | undefined): Promise<ContextUse | undefined> {
  const file = Bun.file(path);
  for (let bytes = FIRST_BYTES; ; bytes *= 2) {
    const start = Math.max(0, file.size - bytes);
    const lines = (await file.slice(start).text()).split("\n").slice(start > 0 ? 1 : 0);
    for (const line of lines.reverse()) {
      const use = read(line);
      if (use) return use;
    }
    if (start === 0 || bytes >= MOST_BYTES) return undefined;
  }
}
