import { type Command, type ParsedScript, parse } from "unbash";
import type { Scope } from "./scope.ts";

// The parser reads bash. These are the forms of zsh that can change which files a command reaches.

const MAX_REPAIRS = 16;

export function isZsh(scope: Scope): boolean {
  return scope.options.has("zsh") || scope.text("SHELL")?.endsWith("zsh") === true;
}

/** Parses a script, with zsh's `(a|b).ts` spelled `@(a|b).ts`, and its `*.ts(.)` spelled `*.ts@(#q.)`. */
export function parseWithGlobGroups(text: string, repairs = 0): { script: ParsedScript; source: string } {
  const script = parse(text);
  const at = script.errors?.[0]?.pos ?? 0;
  const [, group, next] = (at > 0 && /^\(([^()\s]+)\)(.?)/s.exec(text.slice(at, at + 256))) || [];
  const alternatives = group?.includes("|");
  const qualifies = /^[\s;&|)]?$/.test(next ?? "") && /[^\s=]/.test(text.charAt(at - 1));
  if (group === undefined || repairs >= MAX_REPAIRS || !(alternatives || qualifies)) return { script, source: text };
  return parseWithGlobGroups(`${text.slice(0, at)}${alternatives ? "@(" : "@(#q"}${text.slice(at + 1)}`, repairs + 1);
}

/** A glob without its qualifiers, as in `*(.)`. With `extglob` on, that is bash's "any number of dots". */
export function splitQualifiers(marked: string, scope: Scope): { glob: string; qualifiers?: string } {
  const [, glob, qualifiers] =
    /^(.*)@\(#q([^()]*)\)$/s.exec(marked) ??
    (scope.options.has("extglob") ? null : /^(.*(?<!\\)[*?])\(([^()|]+)\)$/s.exec(marked)) ??
    [];
  return glob === undefined ? { glob: marked } : { glob, qualifiers };
}

/** Reads `>! file` as zsh does. In bash it would make a file named `!`, which nobody means. */
export function withForcedRedirects(command: Command): Command {
  let { args } = command;
  const redirects = command.redirects.map((redirect) => {
    if (redirect.type !== "Redirect" || !redirect.operator.includes(">")) return redirect;
    const { target } = redirect;
    if (!target?.text.startsWith("!")) return redirect;
    if (target.text !== "!") {
      const [word] = wordsOf(target.text.slice(1));
      return { ...redirect, target: word ?? target };
    }
    const next = args.find(({ pos }) => pos >= target.end);
    if (!next || next.type === "Assignment") return redirect;
    args = args.filter((arg) => arg !== next);
    return { ...redirect, target: next };
  });
  return {
    type: "Command",
    pos: command.pos,
    end: command.end,
    name: command.name,
    prefix: command.prefix,
    suffix: command.suffix,
    args,
    redirects,
  };
}

function wordsOf(text: string): NonNullable<Command["name"]>[] {
  return parse(`: ${text}`).commands.flatMap(({ command }) =>
    command.type === "Command" ? command.args.filter((arg) => arg.type !== "Assignment") : [],
  );
}
