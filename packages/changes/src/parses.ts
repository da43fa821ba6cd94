import { isJson, type Version } from "./encoding.ts";

/** False only for a file of a kind that Bun can read, and that it finds an error in. */
export function parses(path: string, version: Version | undefined): boolean {
  const parse = parserFor(path);
  if (!version || !parse) return true;
  try {
    parse(new TextDecoder().decode(Buffer.from(version.text, "latin1")));
    return true;
  } catch {
    // That it does not parse is the answer.
    return false;
  }
}

function parserFor(path: string): ((source: string) => unknown) | undefined {
  if (isJson(path)) return JSON.parse;
  if (path.endsWith(".toml")) return Bun.TOML.parse;
  if (/\.ya?ml$/.test(path)) return Bun.YAML?.parse;
  const extension = /\.[cm]?([jt]sx?)$/.exec(path)?.[1];
  if (!extension) return undefined;
  const loader = extension === "js" ? "jsx" : (extension as "ts" | "tsx" | "jsx");
  return (source) => new Bun.Transpiler({ loader }).scan(source);
}
