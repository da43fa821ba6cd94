import { basename, dirname, join } from "node:path";
import { type Outcome, opaque, type ProgramCall } from "../call.ts";
import { beneath, isDependencies, listed, remove, write } from "../files.ts";
import { MAX_WALK_ENTRIES } from "../limits.ts";
import { bounded } from "../shell/context.ts";
import { isKnown, type Lazy, lazy, UNKNOWN } from "../unknown.ts";
import { type Found, type Predicate, readExpression } from "./find-expression.ts";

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
  private readonly deleted: Found[] = [];
  private actions = 0;
  private visited = 0;
  /** Some file may or may not have been acted on. */
  private uncertain = false;

  constructor(private readonly call: ProgramCall) {
    const args = call.args.slice(/^-[HLP]$/.test(call.args[0] ?? "") ? 1 : 0);
    const start = args.findIndex((arg) => /^(-.|[(!]$)/.test(arg));
    this.words = start < 0 ? [] : args.splice(start);
    this.roots = args.length > 0 ? args : ["."];
  }

  run(): Lazy {
    const { call } = this;
    const { simulation, scope } = call;
    const expression = readExpression(this.words, call, (name) => this.action(name));
    const print = this.printer("\n");
    const predicate: Predicate = this.actions > 0 ? expression : (found) => expression(found) && print(found);
    for (const word of this.roots) {
      const path = simulation.textOnly
        ? undefined
        : simulation.disk.resolve(scope.cwd, word, /^-[HL]$/.test(call.args[0] ?? ""));
      if (path === undefined) this.uncertain = true;
      else this.visit({ word, path, kind: simulation.disk.kind(path) }, 0, predicate);
    }
    for (const { command, files } of this.batches) if (files.length > 0) this.execute([...command, ...files]);
    if (this.uncertain) {
      // What is done to the files that we could not pick out is still read-only, or not.
      for (const command of this.commands) this.execute(command.map((word) => word.replaceAll("{}", UNKNOWN)));
      if (call.args.includes("-delete")) opaque(call);
      this.output.push(() => UNKNOWN);
    }
    this.offerRewrite();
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
    if (++this.visited > MAX_WALK_ENTRIES) {
      this.uncertain = true;
      return;
    }
    const evaluate = (): void => {
      simulation.spend(args.length / 8);
      if (depth >= (this.limit("-mindepth") ?? 0) && predicate(found) === undefined) this.uncertain = true;
    };
    const childrenFirst = args.includes("-delete") || args.includes("-depth");
    if (!childrenFirst) evaluate();
    for (const name of this.namesIn(found, depth)) {
      const path = join(found.path, name);
      this.visit({ word: beneath(found.word, name), path, kind: simulation.disk.kind(path) }, depth + 1, predicate);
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
    this.actions++;
    if (name === "-print" || name === "-print0") return this.printer(name === "-print" ? "\n" : "\0");
    if (name === "-exec" || name === "-execdir") return this.executor(name === "-execdir");
    if (name === "-delete") {
      this.call.simulation.mayWrite();
      return (found) => {
        // Only an empty directory is deleted, and that is nobody's work.
        if (found.kind === "directory") return true;
        remove(this.call, { ...found, sweep: !this.roots.includes(found.word) });
        this.deleted.push(found);
        return true;
      };
    }
    if (name.startsWith("-f")) write(this.call, this.words.shift() ?? "");
    if (name.startsWith("-ok")) opaque(this.call);
    if (name.endsWith("printf")) this.words.shift();
    this.output.push(() => UNKNOWN);
    return () => (name.startsWith("-ok") || name === "-quit" ? undefined : true);
  }

  private printer(end: string): Predicate {
    return (found) => {
      this.sweep(found);
      this.output.push(() => found.word + end);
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
    const sole = this.actions === 1 && this.batches.length === 1 && words.every(isKnown);
    const outcome = this.call.run(words, { scope, offer: sole ? this.call.offer : undefined });
    this.output.push(outcome.out);
    return outcome;
  }

  private sweep({ word }: Found): void {
    if (!this.roots.includes(word)) listed(this.call, [word]);
  }

  private offerRewrite(): void {
    if (this.actions > 1 || this.deleted.length === 0) return;
    this.call.offer((allowed) => {
      const words = this.deleted.filter(({ path }) => allowed(path)).map(({ word }) => word);
      return words.length > 0 ? ["rm", "--", ...words] : undefined;
    });
  }
}
