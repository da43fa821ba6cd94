import type { AndOr, CompoundList, ParsedScript, Pipeline, PipelineNode, Statement } from "unbash";
import { type Outcome, opaque, SILENT, SUCCESS, UNSEEN } from "../call.ts";
import { pickedFrom } from "../candidates.ts";
import { Halt, LIMITS, WORK_PER_COMMAND } from "../limits.ts";
import { throughPipe } from "../programs/viewers.ts";
import { runCommand } from "./command.ts";
import { runCase, runIf, runTest } from "./conditionals.ts";
import { branch, type Context, deeper, forked, inSequence } from "./context.ts";
import { Input } from "./input.ts";
import { runFor, runRepeatedly, runWhile } from "./loops.ts";
import { withRedirects } from "./redirects.ts";
import { followArithmetic } from "./words.ts";
import { isZsh, parseWithGlobGroups } from "./zsh.ts";

/** The parser's own limit, which it is slow to reach. */
const MAX_OPEN_SUBSTITUTIONS = 256;

export function runText(context: Context): Outcome {
  const text = context.source;
  let open = 0;
  for (const [token] of text.matchAll(/[$<>]\(|\$\{|[)}]/g)) {
    open = Math.max(0, open + (token.length === 2 ? 1 : -1));
    if (open > MAX_OPEN_SUBSTITUTIONS) throw new Halt("depth");
  }
  const { script, source } = parseWithGlobGroups(text);
  return runScript(script, { ...context, source });
}

export function runScript({ commands, errors = [] }: ParsedScript, context: Context): Outcome {
  if (errors.some(({ message }) => message.includes("nesting depth"))) throw new Halt("depth");
  const [error] = errors;
  if (!error) return runList(commands, context);
  // A shell runs each line as it reads it, so the lines before the one that it cannot read still take effect.
  const broken = commands.find(({ end }) => end >= error.pos);
  const lineStart = context.source.lastIndexOf("\n", Math.min(broken?.pos ?? error.pos, error.pos));
  runList(
    commands.filter(({ end }) => end <= lineStart),
    context,
  );
  const { simulation, scope, source } = context;
  opaque(context);
  // Bash would stop here too, but zsh has syntax of its own.
  const rest = source.slice(lineStart + 1);
  if (!simulation.inPrivateTree && (isZsh(scope) || source[error.pos] === "(" || />!|\bfor(each)? \w+ \(/.test(rest))) {
    simulation.giveUp(LIMITS.syntax, rest);
  }
  return UNSEEN;
}

function runList(statements: readonly Statement[], context: Context): Outcome {
  const outcomes = [SUCCESS];
  for (const { command, background } of statements) {
    if (context.scope.leaving) break;
    const outcome = background ? { ...run(command, forked(context)), ok: true } : run(command, context);
    if (background) context.simulation.hazards.detaches = true;
    outcomes.push(outcome);
    const fatal = outcome.ok === false && command.type === "Command" && !context.tested;
    if (fatal && context.scope.options.has("errexit")) context.scope.leaving = "exit";
  }
  return inSequence(context, outcomes);
}

export function run(node: PipelineNode | AndOr | CompoundList, context: Context): Outcome {
  context.simulation.spend(WORK_PER_COMMAND);
  switch (node.type) {
    case "Command":
      return runCommand(node, context);
    case "CompoundList":
      return runList(node.commands, deeper(context));
    case "AndOr":
      return runAndOr(node, context);
    case "Pipeline":
      return runPipeline(node, context);
    case "Redirected":
      return withRedirects(node.redirects, context, (redirected) => run(node.command, redirected));
    case "BraceGroup":
      return run(node.body, context);
    case "Subshell":
    case "Coproc":
      return run(node.body, forked(context));
    case "If":
      return runIf([node, ...node.elif], node.else, context);
    case "Case":
      return runCase(node, context);
    case "TestCommand":
      return { ...SILENT, ok: runTest(node.expression, context) };
    case "For":
    case "Select":
      return runFor(node, context);
    case "While":
      return runWhile(node, context);
    case "ArithmeticFor":
      for (const expression of [node.initialize, node.test, node.update]) followArithmetic(expression, context);
      return runRepeatedly(context, (inner) => run(node.body, inner));
    case "ArithmeticCommand":
      followArithmetic(node.expression, context);
      return SILENT;
    case "Function":
      context.scope.functions.set(node.name.value, { body: node.body, source: context.source });
      return SUCCESS;
  }
}

function runAndOr({ commands, operators }: AndOr, outer: Context): Outcome {
  const context = { ...outer, tested: true };
  const outcomes: Outcome[] = [];
  let ok: boolean | undefined = true;
  for (const [at, command] of commands.entries()) {
    const runsOn = operators[at - 1] !== "||";
    if (ok === !runsOn || context.scope.leaving) continue;
    if (ok === runsOn) {
      const outcome = run(command, context);
      outcomes.push(outcome);
      ok = outcome.ok;
    } else if (runsOn) {
      // A chain is written to succeed, so `make && cd out` is taken to end in `out`.
      outcomes.push(run(command, context));
      context.scope.leaving = undefined;
    } else {
      outcomes.push(branch(context, [(fork) => run(command, fork), () => SILENT]));
    }
  }
  return { ...inSequence(context, outcomes), ok };
}

function runPipeline({ commands, prefixes }: Pipeline, context: Context): Outcome {
  let outcome = SUCCESS;
  let { stdin } = context;
  for (const command of commands) {
    const piped = command === commands[0] ? undefined : (outcome.shows ?? []);
    outcome = run(command, { ...(commands.length > 1 ? forked(context) : context), stdin });
    const out = command === commands[0] ? outcome.out : pickedFrom(context, stdin.text, outcome.out);
    outcome = {
      ok: outcome.ok,
      out,
      shows: outcome.shows?.flatMap((shown) => (piped ? throughPipe(shown, piped) : shown)),
    };
    stdin = new Input(outcome.out);
  }
  // With `pipefail` the last command does not decide alone.
  const ok = commands.length > 1 && outcome.ok && context.scope.options.has("pipefail") ? undefined : outcome.ok;
  const negated = prefixes.filter(({ type }) => type === "Negation").length % 2 === 1;
  return { ...outcome, ok: ok === undefined ? undefined : ok !== negated };
}
