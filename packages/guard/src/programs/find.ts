import { basename, dirname, join } from "node:path";
import { type Outcome, opaque, type ProgramCall } from "../call.ts";
import { alternatives, someOf } from "../candidates.ts";
import { beneath, isDependencies, listed, remove, write } from "../files.ts";
import { bounded } from "../shell/context.ts";
import { type Lazy, lazy, UNKNOWN } from "../unknown.ts";
import { type Found, type Predicate, readExpression } from "./find-expression.ts";
import { decodeEscapes } from "./printers.ts";

const ACTS = /^-(delete|exec|execdir|ok|okdir|fprint0?|fprintf|fls)$/;

export function find(call: ProgramCall): Outcome {
  const { simulation, args } = call;
  if (!args.some((arg) => ACTS.test(arg))) return { out: simulation.observe(() => new Search(call).run()()) };
  return { out: new Search(call).run() };
}

class Search {
  private readonly roots: string[];
  private readonly words: string[];
  private readonly output: Lazy[] = [];
  /** Each `-exec … +`, which runs once the walk is over. */
  private readonly batches: { command: string[]; files: string[] }[] = [];
  private readonly commands: string[][] = [];
  private actions = 0;
  /** Some file may or may not have been acted on. */
  private uncertain = false;
  private rootIsUnknown = false;

  constructor(private readonly call: ProgramCall) {
    const args = [...call.args];
    while (/^-([HLPEXsx]|O\d)$/.test(args[0] ?? "")) args.shift();
    const start = args.findIndex((arg) => /^(-.|[(!]$)/.test(arg));
    this.words = start < 0 ? [] : args.splice(start);
    this.roots = args.length > 0 ? args.flatMap((word) => alternatives(call, word)) : ["."];
  }

  run(): Lazy {
    const { call } = this;
    const { simulation, scope } = call;
    const expression = readExpression(this.words, call, (name) => this.action(name));
    const print = this.printer("%p\n");
    const predicate: Predicate = this.actions > 0 ? expression : (found) => expression(found) !== false && print(found);
    for (const word of this.roots) {
      const path = simulation.textOnly
        ? undefined
        : simulation.disk.resolve(scope.cwd, word, /^-[HL]$/.test(call.args[0] ?? ""));
      if (path === undefined) this.rootIsUnknown = this.uncertain = true;
      else this.visit({ root: word, word, path, kind: simulation.disk.kind(path) }, 0, predicate);
    }
    for (const { command, files } of this.batches) if (files.length > 0) this.execute([...command, ...files]);
    if (this.uncertain) {
      // Every file that we saw and that may match has been acted on. The commands may still write the others.
      const others = this.rootIsUnknown ? UNKNOWN : someOf(call, () => []);
      for (const command of this.commands) this.execute(command.map((word) => word.replaceAll("{}", others)));
      if (call.args.includes("-delete")) opaque(call);
      this.output.push(() => others);
    }
    return lazy(() =>
      bounded(
        call,
        this.output.map((text) => text()),
      ),
    );
  }

  private visit(found: Found, depth: number, predicate: Predicate): void {
    const { simulation, args } = this.call;
    if (found.kind === "missing") return;
    const evaluate = (): void => {
      simulation.spend(args.length / 8);
      if (depth >= (this.limit("-mindepth") ?? 0)) predicate(found);
      this.uncertain ||= found.undecided === true;
    };
    const childrenFirst = args.includes("-delete") || args.includes("-depth");
    if (!childrenFirst) evaluate();
    for (const name of this.namesIn(found, depth)) {
      const path = join(found.path, name);
      this.visit(
        { root: found.root, word: beneath(found.word, name), path, kind: simulation.disk.kind(path) },
        depth + 1,
        predicate,
      );
    }
    if (childrenFirst) evaluate();
  }

  private namesIn({ path, pruned }: Found, depth: number): string[] {
    if (pruned || depth >= (this.limit("-maxdepth") ?? Infinity)) return [];
    const passedOver = depth > 0 && isDependencies(path);
    this.uncertain ||= passedOver;
    return passedOver ? [] : this.call.simulation.disk.list(path);
  }

  private limit(option: string): number | undefined {
    const at = this.call.args.indexOf(option);
    return at < 0 ? undefined : Number(this.call.args[at + 1]);
  }

  private action(name: string): Predicate | undefined {
    if (!ACTS.test(name) && !/^-(print0?|printf|ls|quit)$/.test(name)) return undefined;
    if (name !== "-quit") this.actions++;
    if (name === "-print" || name === "-print0") return this.printer(name === "-print" ? "%p\n" : "%p\0");
    if (name === "-printf") return this.printer(decodeEscapes(this.words.shift() ?? ""));
    if (name === "-ls") return this.printer("%i %p\n");
    if (name === "-quit") return () => undefined;
    if (/^-(exec|ok)/.test(name)) return this.executor(name.endsWith("dir"));
    if (name === "-delete") {
      this.call.simulation.mayWrite();
      return (found) => {
        // Only an empty directory is deleted, and that is nobody's work.
        if (found.kind === "directory") return true;
        remove(this.call, { ...found, sweep: !this.roots.includes(found.word) });
        return true;
      };
    }
    write(this.call, this.words.shift() ?? "");
    if (name === "-fprintf") this.words.shift();
    return () => true;
  }

  private printer(format: string): Predicate {
    return (found) => {
      this.sweep(found);
      const unknown = lazy(() => someOf(this.call, () => [found.path]));
      this.output.push(() =>
        format.replace(/%[-\d.]*([ABCT]?.)/g, (_, field: string) => fieldOf(found, field) ?? unknown()),
      );
      return true;
    };
  }

  private executor(inItsDirectory: boolean): Predicate {
    const { call, words } = this;
    const end = words.findIndex((word, at) => word === ";" || (word === "+" && words[at - 1] === "{}"));
    const command = words.splice(0, end < 0 ? words.length : end);
    const batch = { command: command.slice(0, -1), files: [] as string[] };
    const batched = words.shift() === "+" && !inItsDirectory;
    // Without its terminator `find` runs nothing.
    if (end < 0) return () => false;
    this.commands.push(command);
    const last = words.length === 0;
    if (batched) this.batches.push(batch);
    return (found) => {
      this.sweep(found);
      if (batched) return batch.files.push(found.word) > 0;
      const file = inItsDirectory ? `./${basename(found.word)}` : found.word;
      const before = call.simulation.effects.length;
      const { ok } = this.execute(
        command.map((word) => word.replaceAll("{}", () => file)),
        inItsDirectory ? dirname(found.path) : undefined,
      );
      // A command that changes files is there to do so, not to select them.
      return ok ?? (call.simulation.effects.length > before || last || undefined);
    };
  }

  private execute(words: string[], cwd = this.call.scope.cwd): Outcome {
    const scope = this.call.scope.fork();
    scope.cwd = cwd;
    const outcome = this.call.run(words, { scope });
    this.output.push(outcome.out);
    return outcome;
  }

  private sweep({ word }: Found): void {
    if (!this.roots.includes(word)) listed(this.call, [word]);
  }
}

function fieldOf({ root, word }: Found, field: string): string | undefined {
  const relative = word.slice(root.length).replace(/^\//, "");
  return { p: word, P: relative, f: basename(word), h: dirname(word), H: root, "%": "%" }[field];
}
