import { cpSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { type Analysis, analyse, type Effect, type Host } from "../src/index.ts";

/** B holds these. A holds `src/a.ts` and `src/new-a.ts`, and the rest is clean and free. */
const THEIRS = ["src/b.ts", "docs/b notes.md", "src/new-b.ts"];

const BASE = `
git init -q -b main .
git config core.checkStat minimal; git config core.trustctime false
git config alias.co checkout; git config alias.st 'status -s'; git config alias.nuke '!git reset --hard && git clean -fd'
mkdir src docs lib
for f in src/a.ts src/b.ts src/free.ts lib/util.ts 'docs/b notes.md' docs/guide.md README.md; do echo "base $f" > "$f"; done
ln -s src/b.ts link
printf 'dist/\\n*.log\\n' > .gitignore
touch -d '2020-01-01' src/* lib/* docs/* README.md .gitignore
git add -A; git commit -qm base; git branch other
git switch -qc ahead; echo ahead >> src/free.ts; echo ahead >> lib/util.ts; git commit -qam ahead
git switch -qc clash main; echo clash >> src/b.ts; git commit -qam clash
git switch -q main
for f in src/a.ts src/b.ts 'docs/b notes.md'; do echo edit >> "$f"; done
echo 'new a' > src/new-a.ts; echo 'new b' > src/new-b.ts
mkdir dist; echo built > dist/out.js
`;

const templates = new Map<string, string>();

function temporaryDirectory(): string {
  return realpathSync(mkdtempSync(join(tmpdir(), "abreast-guard-")));
}

/** Each state is built once and then copied. A test file calls this when it is done. */
export function removeTemplates(): void {
  for (const template of templates.values()) rmSync(template, { recursive: true, force: true });
  templates.clear();
}

/** A checkout that A and B share, with a home of its own. */
export class Scratch {
  readonly home = temporaryDirectory();
  readonly root = join(this.home, "checkout");
  /** The git commands that analyses have asked for. */
  readonly asked: string[][] = [];
  readonly host: Host = {
    cwd: this.root,
    env: {
      PATH: process.env.PATH,
      HOME: this.home,
      LC_ALL: "C",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CEILING_DIRECTORIES: dirname(this.home),
      GIT_EDITOR: "true",
      GIT_AUTHOR_NAME: "A",
      GIT_AUTHOR_EMAIL: "a@example.com",
      GIT_COMMITTER_NAME: "A",
      GIT_COMMITTER_EMAIL: "a@example.com",
    },
    watched: () => THEIRS.map((name) => join(this.root, name)),
    git: (cwd, args) => {
      this.asked.push([...args]);
      const child = this.spawn(["git", "--no-optional-locks", "-C", cwd, ...args]);
      return child.success ? child.stdout.toString() : undefined;
    },
  };

  /** `setUp` is shell code that changes the usual state. */
  constructor(setUp = "") {
    const template = templates.get(setUp);
    if (template !== undefined) {
      cpSync(template, this.home, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
      return;
    }
    mkdirSync(this.root, { recursive: true });
    const { ok, output } = this.run(`set -e\n${BASE}\nrm -r .git/hooks\n${setUp}`);
    if (!ok) throw new Error(`set-up failed: ${output}`);
    // A linked worktree knows its repository by an absolute path, which a copy would not have.
    if (setUp.includes("worktree add")) return;
    const copy = temporaryDirectory();
    cpSync(this.home, copy, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    templates.set(setUp, copy);
  }

  analyse(command: string): Analysis {
    return analyse(command, this.host);
  }

  run(command: string): { ok: boolean; output: string } {
    const child = this.spawn(["bash", "-c", command]);
    return { ok: child.success, output: child.stdout.toString() + child.stderr.toString() };
  }

  /** Really runs the command, and tells whether it changed, removed, staged or committed B's work. */
  runAndCheck(command: string): { ok: boolean; output: string; harmed: boolean } {
    const before = this.theirWork();
    return { ...this.run(command), harmed: !Bun.deepEquals(this.theirWork(), before) };
  }

  reachesTheirs({ effects }: Analysis): boolean {
    const reaches = ({ path, tree }: Effect, file: string): boolean =>
      file === path || (tree && file.startsWith(`${path}/`));
    return effects.some((effect) => THEIRS.some((name) => reaches(effect, join(this.root, name))));
  }

  /** The effects as `kind path`, with `/` after a tree and `*` after a sweep. */
  effects(command: string): string[] {
    const spell = ({ kind, path, tree, sweep }: Effect): string =>
      `${kind} ${relative(this.root, path)}${tree ? "/" : ""}${sweep ? "*" : ""}`;
    return this.analyse(command).effects.map(spell).sort();
  }

  [Symbol.dispose](): void {
    rmSync(this.home, { recursive: true, force: true });
  }

  private spawn(argv: string[]): Bun.SyncSubprocess<"pipe", "pipe"> {
    const child = Bun.spawnSync(argv, { cwd: this.root, env: this.host.env });
    if (child.signalCode) throw new Error(`${argv.join(" ")} was killed by ${child.signalCode} `);
    return child;
  }

  /** B's files, and how the index differs from HEAD for them: staging and committing both show there. */
  private theirWork(): unknown {
    const contents = THEIRS.map((name) => {
      const path = join(this.root, name);
      const stats = lstatSync(path, { throwIfNoEntry: false });
      return stats && (stats.isFile() ? readFileSync(path, "utf8") : "not a file");
    });
    const status = ["status", "--porcelain", "--no-renames", "--untracked-files=all", "--", ...THEIRS];
    return [contents, this.spawn(["git", ...status]).stdout.toString()];
  }
}
