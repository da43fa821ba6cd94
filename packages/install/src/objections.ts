import { dirname } from "node:path";
import { lineAt } from "@abreast/engine";
import type { Adapter, Liberty } from "@abreast/hooks";
import { visit } from "jsonc-parser/lib/esm/main.js";
import type { Complaint } from "./doctor/checks.ts";
import { isLink } from "./operations.ts";
import { openSettings } from "./settings-file.ts";
import { type Site, shown } from "./site.ts";

/** Why the client would ignore a settings file that we can read. Mending it is the user's call: the text is theirs. */
export function objectionsTo(site: Site, { title, wiring }: Adapter, file: string): Complaint[] {
  if ("plugin" in wiring) return [];
  const ignores = `${title} ignores ${shown(site, file)}, because`;
  const { text } = openSettings(file);
  const objections = [...libertiesIn(text)]
    .filter(([liberty]) => wiring.rejects.includes(liberty))
    .map(([liberty, offset]) => ({
      problem: `${ignores} line ${lineAt(text, offset)} has ${liberty}.`,
      remedy: "Make the file plain JSON. Until then no hook in it runs.",
    }));
  if (wiring.refusesLinks && [file, dirname(file)].some(isLink)) {
    objections.push({ problem: `${ignores} its path has a symbolic link.`, remedy: "Put a copy in the link's place." });
  }
  return objections;
}

/** Each kind, with the offset of its first use. */
function libertiesIn(text: string): Map<Liberty, number> {
  const liberties = new Map<Liberty, number>(text.startsWith("\uFEFF") ? [["a byte order mark", 0]] : []);
  const note = (liberty: Liberty, offset: number): void =>
    void liberties.set(liberty, liberties.get(liberty) ?? offset);
  let lastComma = 0;
  visit(
    text.replace(/^\uFEFF/, " "),
    {
      onComment: (offset) => note("a comment", offset),
      onSeparator(character, offset) {
        if (character === ",") lastComma = offset;
      },
      // The text has been parsed once with trailing commas allowed, so no other error is left.
      onError: () => note("a trailing comma", lastComma),
    },
    { allowEmptyContent: true },
  );
  return liberties;
}
