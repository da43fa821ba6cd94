import type { HereDoc, Redirection } from "unbash";
import type { Outcome } from "../call.ts";
import { pickedFrom } from "../candidates.ts";
import { open, read } from "../files.ts";
import { type Lazy, UNKNOWN } from "../unknown.ts";
import type { Context } from "./context.ts";
import { Input } from "./input.ts";
import { expandParts, expandText, expandWord } from "./words.ts";

export function withRedirects(
  redirects: readonly Redirection[],
  context: Context,
  body: (context: Context) => Outcome,
): Outcome {
  if (redirects.length === 0) return body(context);
  let { stdin } = context;
  let written: ((output: Lazy) => void) | undefined;
  let diverted = false;
  let source: string | undefined;
  for (const redirect of redirects) {
    const { descriptor, operator } = redirect;
    const usual = operator.startsWith("<") ? 0 : 1;
    const number = descriptor ? descriptor.type === "FileDescriptor" && descriptor.value : usual;
    if (redirect.type !== "Redirect") {
      const { type } = redirect;
      const text = type === "HereDoc" ? hereDocument(redirect, context) : `${expandText(redirect.target, context)}\n`;
      if (number === 0) stdin = new Input(() => text);
      continue;
    }
    const words = redirect.target ? expandWord(redirect.target, context) : [];
    const [word] = words;
    // The shell refuses an ambiguous target, and then does not run the command.
    if (word === undefined || words.length > 1) return { out: () => "" };
    const duplicates = operator === "<&" || (operator === ">&" && /^(\d+-?|-)$/.test(word));
    if (number === 0) stdin = new Input(() => (duplicates ? UNKNOWN : read(context, word)));
    if (number === 0) source = context.simulation.disk.resolve(context.scope.cwd, word, true);
    diverted ||= number === 1;
    if (duplicates || operator === "<") continue;
    const opened = open(context, word, operator.endsWith(">>"));
    if (number === 1) written = opened;
  }
  const outcome = body({ ...context, stdin });
  const out = written || stdin !== context.stdin ? pickedFrom(context, stdin.text, outcome.out) : outcome.out;
  written?.(out);
  if (diverted) return { ok: outcome.ok, out: () => "" };
  const shows = outcome.shows?.map((shown) => (shown.path === "-" && source ? { ...shown, path: source } : shown));
  return { ok: outcome.ok, out, shows };
}

function hereDocument({ body, delimiter, operator }: HereDoc, context: Context): string {
  let { text } = body;
  if (body.parts) text = expandParts(body.parts, context);
  else if (!delimiter?.quoted) text = text.replace(/\\(?:([$`\\])|\n)/g, "$1");
  return operator === "<<-" ? text.replace(/^\t+/gm, "") : text;
}
