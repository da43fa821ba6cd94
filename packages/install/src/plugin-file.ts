import { existsSync, readFileSync } from "node:fs";
import type { PluginWiring } from "@abreast/hooks";
import { CliError } from "@abreast/render";
import { type Operation, remove, write } from "./operations.ts";
import { holdsCommand } from "./record.ts";

export function wirePlugin(file: string, wiring: PluginWiring, command: string): Operation[] {
  if (isCurrentPlugin(file, wiring, command)) return [];
  if (existsSync(file) && !holdsCommand(file) && readFileSync(file, "utf8").trim() !== "") {
    throw new CliError(`${file} is not Abreast's plugin, and init would replace it.`, "Give it another name.");
  }
  return [write(file, wiring.plugin(command))];
}

export function unwirePlugin(file: string): Operation[] {
  return holdsCommand(file) ? [remove(file)] : [];
}

/** Whether the file is the program that this release writes. A team's formatter or line ends may have been at it. */
export function isCurrentPlugin(file: string, wiring: PluginWiring, command: string): boolean {
  if (!holdsCommand(file)) return false;
  const transpiler = new Bun.Transpiler({ loader: "js", minifyWhitespace: true });
  const expected = transpiler.transformSync(wiring.plugin(command));
  try {
    return transpiler.transformSync(readFileSync(file, "utf8")) === expected;
  } catch {
    // A file that does not parse is not that program.
    return false;
  }
}
