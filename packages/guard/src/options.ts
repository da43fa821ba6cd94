interface Option {
  name: string;
  value?: string;
  negated?: boolean;
  /** As it was written. For one letter of a cluster, the letter and what follows it. */
  words: string[];
  /** The position of the cluster of short options that it is in. */
  cluster?: number;
}

interface Declared {
  name: string;
  takes: "nothing" | "value" | "attached value";
}

/**
 * A command line, read as `getopt_long` would read it.
 *
 * The spec lists options, separated by spaces. Each has its spellings separated by `|`, and is known by the last.
 * It ends in `=` if it takes a value, or `=?` if it takes one only when attached. A leading `+` ends the options at the
 * first operand. An option that is not listed is a flag, known by its own spelling.
 */
export class Options {
  readonly operands: string[] = [];
  /** How many operands stand before `--`, when it is there. */
  readonly separator: number | undefined;
  private readonly given: Option[] = [];
  private readonly declared = new Map<string, Declared>();

  constructor(args: readonly string[], spec: string) {
    for (const [, names = "", suffix] of spec.matchAll(/([^\s=+]+)(=\??)?/g)) {
      const spellings = names.split("|");
      const takes = suffix === undefined ? "nothing" : suffix === "=" ? "value" : "attached value";
      for (const spelling of spellings) this.declared.set(spelling, { name: spellings.at(-1) ?? spelling, takes });
    }
    let ended = false;
    for (let at = 0; at < args.length; at++) {
      const arg = args[at] ?? "";
      if (ended || arg === "-" || !arg.startsWith("-")) {
        this.operands.push(arg);
        ended ||= spec.startsWith("+");
      } else if (arg === "--") {
        this.separator = this.operands.length;
        ended = true;
      } else {
        at += arg.startsWith("--") ? this.readLong(arg, args[at + 1]) : this.readCluster(arg, args[at + 1], at);
      }
    }
  }

  /** Any of them is given, and not taken back by a later `--no-`. */
  has(...names: string[]): boolean {
    return names.some((name) => this.setting(name) === true);
  }

  /** Undefined when neither the option nor its negation is given. */
  setting(name: string): boolean | undefined {
    const option = this.given.findLast((given) => given.name === name);
    return option && !option.negated;
  }

  count(name: string): number {
    return this.given.filter((given) => given.name === name).length;
  }

  /** Which of these rival options was given last. */
  last(...names: string[]): string | undefined {
    return this.given.findLast(({ name }) => names.includes(name))?.name;
  }

  value(name: string): string | undefined {
    return this.values(name).at(-1);
  }

  values(name: string): string[] {
    return this.given.flatMap((option) => (option.name === name ? (option.value ?? []) : []));
  }

  /** No option is given that the spec does not list. */
  get understood(): boolean {
    return this.given.every(({ name }) => this.declared.has(name));
  }

  /** The options as they were written, without the named ones. */
  without(...names: string[]): string[] {
    const words: string[] = [];
    let open: number | undefined;
    for (const option of this.given.filter(({ name }) => !names.includes(name))) {
      const [first = "", ...rest] = option.words;
      if (option.cluster === undefined) words.push(first);
      else words.push(`${option.cluster === open ? words.pop() : "-"}${first}`);
      words.push(...rest);
      open = option.cluster;
    }
    return words;
  }

  /** Gives the number of further words that it used, as `readCluster` does. */
  private readLong(arg: string, next: string | undefined): number {
    const [, spelling = "", attached] = /^--([^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
    const declared = this.complete(spelling);
    if (!declared && spelling.startsWith("no-")) {
      const positive = spelling.slice("no-".length);
      this.given.push({ name: this.complete(positive)?.name ?? positive, negated: true, words: [arg] });
      return 0;
    }
    const used = declared?.takes === "value" && attached === undefined && next !== undefined ? [next] : [];
    this.given.push({ name: declared?.name ?? spelling, value: attached ?? used[0], words: [arg, ...used] });
    return used.length;
  }

  private readCluster(arg: string, next: string | undefined, cluster: number): number {
    for (let at = 1; at < arg.length; at++) {
      const letter = arg.charAt(at);
      const { name = letter, takes = "nothing" } = this.declared.get(letter) ?? {};
      if (takes === "nothing") {
        this.given.push({ name, words: [letter], cluster });
        continue;
      }
      const attached = arg.slice(at + 1) || undefined;
      const used = takes === "value" && attached === undefined && next !== undefined ? [next] : [];
      this.given.push({ name, value: attached ?? used[0], words: [arg.slice(at), ...used], cluster });
      return used.length;
    }
    return 0;
  }

  /** The long option that a spelling is, or is the only abbreviation of. */
  private complete(spelling: string): Declared | undefined {
    if (spelling.length > 1 && this.declared.has(spelling)) return this.declared.get(spelling);
    const candidates = [...this.declared].filter(([full]) => full.length > 1 && full.startsWith(spelling));
    return new Set(candidates.map(([, { name }]) => name)).size === 1 ? candidates[0]?.[1] : undefined;
  }
}
