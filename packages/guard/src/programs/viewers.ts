import { lookUp, type ProgramCall, type Table } from "../call.ts";
import { Options } from "../options.ts";

/** Programs that print the text of their operands, with those of their options that take a value. */
const VIEWERS: Table<string> = {
  "cat tac less more": "",
  "head tail": "n|lines= c|bytes=",
  nl: "b= w= s= n= v= i=",
  "bat batcat": "r|line-range= l|language= style= color= paging=",
  "sed gsed": "e|expression= f|file= i|I|in-place=?",
};

/** The files whose text, or a range of it, a program prints. `-` is its standard input. */
export function filesShown(name: string, { args, simulation, scope }: ProgramCall): string[] | undefined {
  const spec = lookUp(VIEWERS, name);
  if (spec === undefined) return undefined;
  const options = new Options(args, spec);
  if (options.has("in-place")) return undefined;
  const words = options.operands.slice(name.endsWith("sed") && !options.has("expression", "file") ? 1 : 0);
  if (words.length === 0) return ["-"];
  return words.flatMap((word) => (word === "-" ? word : (simulation.disk.resolve(scope.cwd, word, true) ?? [])));
}
