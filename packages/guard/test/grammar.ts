import { quote } from "../src/index.ts";

/** Changes to the usual state, so that commands meet staged, half-staged and deleted files too. */
export const STATES = [
  "",
  "git add src/b.ts src/new-a.ts",
  "git add src/new-b.ts src/a.ts; echo more >> src/a.ts",
  "git checkout -q src/b.ts; rm src/b.ts; git add docs; echo more >> 'docs/b notes.md'",
];

const FILES = [
  "src/a.ts",
  "src/b.ts",
  "src/free.ts",
  "src/new-a.ts",
  "src/new-b.ts",
  "docs/b notes.md",
  "README.md",
  "link",
];
const DIRECTORIES = ["src", "docs", "lib", "src/"];
const GLOBS = [
  "src/*.ts",
  "src/new-*",
  "src/*a.ts",
  "docs/*",
  "*/[b-f]*",
  "src/{a,free}.ts",
  "src/{a,b}.ts",
  "*.md",
  "lib/*",
];
const PATHSPECS = [
  ".",
  ":/",
  "'*.md'",
  "'src/new-*'",
  "':(glob)**/a.ts'",
  ". ':!*b.ts'",
  ". ':!*b.ts' ':!docs'",
  "':(top)lib'",
];

/** Writes random commands that stay inside the scratch checkout. The same seed gives the same commands. */
export class Grammar {
  constructor(private state: number) {}

  pick<T>(choices: readonly T[]): T {
    // Mulberry32.
    this.state = (this.state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return choices[((bits ^ (bits >>> 14)) >>> 0) % choices.length] as T;
  }

  /** At most one part can harm B, and it comes last, so that no part undoes the harm of another. */
  command(): string {
    const action = this.either(
      () => this.git(),
      () => this.git(),
      () => this.tool(),
      () => this.fanOut(),
    );
    return this.prelude() + this.wrapped(this.wrapped(action));
  }

  private either(...ways: (() => string)[]): string {
    return this.pick(ways)();
  }

  private maybe(...words: string[]): string {
    return this.pick([...words, ...words.map(() => "")]);
  }

  private prelude(): string {
    return this.maybe(
      "git add src/a.ts; ",
      "git add src/new-a.ts; ",
      "git rm -q README.md; ",
      "git mv lib/util.ts lib/moved.ts; ",
      "echo more >> src/free.ts; ",
      "echo fresh > lib/b.ts; ",
      "git commit -qm mine src/a.ts; ",
      "git reset -q src/a.ts src/new-a.ts; ",
      "rm src/free.ts; ",
      "mkdir -p out; ",
      "(cd docs); ",
    );
  }

  private wrapped(command: string): string {
    return this.pick([
      ...Array.from({ length: 12 }, () => command),
      `(${command})`,
      `{ ${command}; } 2>&1`,
      `bash -c ${quote(command)}`,
      `env A=1 timeout 10 bash -c ${quote(command)}`,
      `eval ${quote(command)}`,
      `echo ${quote(command)} | bash`,
      `echo ${quote(command)}`,
      `out=$( ${command})`,
      `f() { ${command}; }; true`,
      `if [ -e ${this.file()} ]; then ${command}; fi`,
      `[[ -d ${this.pick(["src", "none"])} ]] || { ${command}; }`,
      `cd lib; cd ..; ${command}`,
    ]);
  }

  private file(): string {
    const name = this.pick(FILES);
    return this.pick([
      quote(name),
      quote(name),
      `"./${name}"`,
      `"$PWD"/${quote(name)}`,
      `lib/../${name.replace(" ", "\\ ")}`,
    ]);
  }

  private files(): string {
    return this.either(
      () => this.file(),
      () => `${this.file()} ${this.file()}`,
      () => this.pick(GLOBS),
    );
  }

  private paths(): string {
    return this.either(
      () => this.files(),
      () => this.files(),
      () => this.pick(DIRECTORIES),
    );
  }

  private pathspecs(): string {
    return this.either(
      () => this.paths(),
      () => this.pick(PATHSPECS),
    );
  }

  private tool(): string {
    const directory = (): string => this.pick(DIRECTORIES);
    return this.either(
      () => `rm ${this.maybe("-f", "-r", "-rf", "--")} ${this.paths()}`,
      () => `mv ${this.maybe("-f", "-n")} ${this.paths()} ${this.pick([this.file(), directory(), "moved"])}`,
      () => `cp ${this.maybe("-r", "-n", "-a")} ${this.paths()} ${this.pick([this.file(), directory(), "copy"])}`,
      () => `cp -r ${directory()}/. ${directory()}`,
      () => `echo x ${this.pick([">", ">>", "&>", "| tee", "| tee -a"])} ${this.file()}`,
      () => `sed ${this.pick(["-i", "-i.bak", "-n", "--in-place"])} 's/$/x/' ${this.files()}`,
      () => `${this.pick(["truncate -s 0", "gzip", "gzip -k", "touch", "cat", "wc -l"])} ${this.files()}`,
      () => `ln ${this.pick(["-s", "-sf", "-f"])} README.md ${this.file()}`,
      () => `cd ${directory()} && rm -f ${this.pick(["*", "b.ts", "../src/b.ts", "a*", "../README.md"])}`,
    );
  }

  private fanOut(): string {
    const tests = `${this.pick(["src", "docs lib", "src docs"])} -type f ${this.maybe("-name '*a.ts'", "! -name '*b*'", "-name 'new*'", "-path '*/f*'")}`;
    const listing = this.pick([
      `find ${tests}`,
      `ls ${this.pick(GLOBS)}`,
      `git ls-files ${this.maybe("-m", "-o --exclude-standard")} ${this.pick(DIRECTORIES)}`,
      `git diff --name-only ${this.maybe("--cached", "HEAD")}`,
      `grep -rl ${this.pick(["edit", "'new a'", "free"])} src docs`,
    ]);
    const filtered = `${listing} ${this.maybe("| grep -v b", "| sort | head -1", "| grep ts")}`;
    const action = this.pick(["rm -f", "truncate -c -s 0", "wc -l", "git add", "sed -i 's/$/x/'"]);
    return this.pick([
      `find ${tests} ${this.pick(["-delete", `-exec ${action} {} +`, `-exec ${action} {} \\;`])}`,
      `${filtered} | xargs ${this.maybe("-n1", "-d '\\n'")} -r ${action}`,
      `${filtered} | while read -r f; do ${action} "$f"; done`,
      `${action} $(${filtered})`,
      `for f in ${this.files()}; do ${action} "$f"; done`,
    ]);
  }

  private git(): string {
    const revision = (): string => this.maybe("HEAD", "other", "ahead", "clash");
    const limit = (): string => this.maybe(`-- ${this.pathspecs()}`);
    const words = this.either(
      () => `add ${this.maybe("-A", "-u", "-n", "-N", "--no-all")} ${this.maybe(this.pathspecs(), this.pathspecs())}`,
      () => `commit ${this.maybe("-a", "--amend", "-i", "-o", "--dry-run")} -m wip ${limit()}`,
      () => `reset ${this.maybe("--hard", "--soft", "--mixed", "--keep", "--merge")} ${this.maybe("HEAD", "other")}`,
      () => `reset ${this.maybe("HEAD")} ${this.maybe("--")} ${this.pathspecs()}`,
      () => `checkout ${revision()} ${this.maybe("--")} ${this.pathspecs()}`,
      () => `${this.pick(["checkout", "switch", "co"])} ${this.maybe("-f")} ${this.pick(["other", "ahead", "clash"])}`,
      () => `restore ${this.maybe("-S", "-W", "-SW")} ${this.maybe("-s HEAD", "--source=ahead")} ${this.pathspecs()}`,
      () => `clean ${this.pick(["-f", "-fd", "-fdx", "-n", "-fX", "-f -e '*b.ts'"])} ${limit()}`,
      () => `stash ${this.maybe("push")} ${this.maybe("-u", "-k", "-a", "-m wip")} ${limit()}`,
      () => `rm ${this.maybe("-f", "--cached", "-n")} ${this.maybe("-r")} ${this.pathspecs()}`,
      () => `mv ${this.maybe("-f")} ${this.paths()} ${this.pick([this.file(), "lib", "moved"])}`,
    );
    return `git ${this.maybe("--no-pager", "-C .", "-c color.ui=false")} ${words}`;
  }
}
