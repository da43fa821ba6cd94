import type { Function as FunctionNode } from "unbash";
import type { Host } from "../analysis.ts";
import { UNKNOWN } from "../unknown.ts";

/** A variable's elements. A plain one has one, and an unset one has none. */
export type Value = readonly string[];

/** The state of one shell process. */
export class Scope {
  variables = new Map<string, Value>();
  exported = new Set<string>();
  functions = new Map<string, { body: FunctionNode["body"]; source: string }>();
  /** The names turned on by `shopt -s` or `set -o`. */
  options = new Set<string>();
  /** `$0`, `$1` and so on. */
  parameters: Value = [UNKNOWN];
  directoryStack: Value = [];
  /** What the running function's local variables hide. */
  shadowed: Map<string, Value | undefined> | undefined;
  /** The commands that follow are skipped, up to the construct that this leaves. */
  leaving: "exit" | "return" | "break" | "continue" | undefined;

  constructor(
    public cwd: string,
    private inherited: Host["env"],
  ) {}

  /** Undefined when it is set nowhere that we can see, though the agent's own shell may have it. */
  get(name: string): Value | undefined {
    const own = this.variables.get(name);
    if (own) return own;
    if (name === "PWD") return [this.cwd];
    // The hook's `OLDPWD` and `_` say nothing about the agent's shell.
    const inherited = name === "OLDPWD" || name === "_" ? undefined : this.inherited[name];
    return typeof inherited === "string" ? [inherited] : undefined;
  }

  text(name: string): string | undefined {
    return this.get(name)?.[0];
  }

  /** The variable as a child process would find it. */
  env(name: string): string | undefined {
    return this.isExported(name) ? this.text(name) : undefined;
  }

  export(name: string, value: string): void {
    this.variables.set(name, [value]);
    this.exported.add(name);
  }

  restore(name: string, value: Value | undefined): void {
    if (value) this.variables.set(name, value);
    else this.variables.delete(name);
  }

  clearEnvironment(): void {
    this.inherited = {};
    this.exported.clear();
  }

  /** The cost of a fork. */
  get size(): number {
    return this.variables.size + this.functions.size + this.exported.size + this.options.size;
  }

  /** A subshell. */
  fork(): Scope {
    const scope = new Scope(this.cwd, this.inherited);
    scope.variables = new Map(this.variables);
    scope.exported = new Set(this.exported);
    scope.functions = new Map(this.functions);
    scope.options = new Set(this.options);
    scope.parameters = this.parameters;
    scope.directoryStack = this.directoryStack;
    scope.shadowed = this.shadowed;
    return scope;
  }

  /** A new shell, which has only what is exported. */
  spawn(parameters: Value): Scope {
    const scope = new Scope(this.cwd, this.inherited);
    for (const [name, value] of this.variables) {
      if (!this.isExported(name)) continue;
      scope.variables.set(name, value);
      scope.exported.add(name);
    }
    scope.functions = new Map([...this.functions].filter(([name]) => this.exported.has(name)));
    scope.parameters = parameters;
    return scope;
  }

  /** Becomes what holds after one of these branches has run. What they disagree on is unknown. */
  merge(branches: readonly Scope[]): void {
    const going = branches.filter(({ leaving }) => leaving !== "exit" && leaving !== "return");
    const [first] = going;
    this.leaving = branches.every(({ leaving }) => leaving) ? (first ?? branches[0])?.leaving : undefined;
    if (!first) return;
    const agreed = (of: (scope: Scope) => Value | undefined): Value =>
      going.every((scope) => Bun.deepEquals(of(scope), of(first))) ? (of(first) ?? []) : [UNKNOWN];
    for (const name of new Set(going.flatMap(({ variables }) => [...variables.keys()]))) {
      this.variables.set(
        name,
        agreed((scope) => scope.get(name)),
      );
    }
    this.cwd = agreed(({ cwd }) => [cwd])[0] ?? UNKNOWN;
    this.parameters = [this.parameters[0] ?? UNKNOWN, ...agreed(({ parameters }) => parameters.slice(1))];
    this.directoryStack = agreed(({ directoryStack }) => directoryStack);
    for (const scope of going) {
      for (const name of scope.exported) this.exported.add(name);
      for (const [name, definition] of scope.functions) this.functions.set(name, definition);
    }
  }

  private isExported(name: string): boolean {
    return this.exported.has(name) || Object.hasOwn(this.inherited, name);
  }
}
