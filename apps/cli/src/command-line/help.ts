import { type CommandDef, renderUsage, type SubCommandsDef } from "citty";
import { description, version } from "../../../../package.json";
import { usesColour } from "../output/print.ts";
import { resolve } from "./parse.ts";

/** The commands by name, under the heading of what one is doing with them. */
export type CommandGroups = Record<string, SubCommandsDef>;

export async function overview(groups: CommandGroups): Promise<string> {
  const width = Math.max(...Object.values(groups).flatMap((group) => Object.keys(group).map(({ length }) => length)));
  const lines = [`${description} (agents v${version})`, "", "USAGE agents COMMAND [OPTIONS]"];
  for (const [heading, group] of Object.entries(groups)) {
    lines.push("", heading);
    for (const [name, command] of Object.entries(group)) {
      const meta = await resolve((await resolve(command)).meta ?? {});
      lines.push(`  ${name.padEnd(width)}  ${meta.description}`);
    }
  }
  return [...lines, "", "See agents COMMAND --help for a command's options."].join("\n");
}

export async function usage(command: CommandDef, words: string[]): Promise<string> {
  const parent = { meta: { name: words.slice(0, -1).join(" ") } };
  const text = (await renderUsage(command, parent)).replace(/ +$/gm, "").trimEnd();
  return usesColour() ? text : Bun.stripANSI(text);
}
