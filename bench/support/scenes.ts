import { Player } from "./player.ts";
import { type Job, type Outcome, type Rig, source, sourceFile, type Wired, write } from "./rig.ts";

/** The files that the measured session edits and never commits. Peers' come after them. */
const OWN_FILES = 10;
const SHARED_FILE = "src/shared.ts";

export type Shape = ConstructorParameters<typeof Scene>[1];

/** A checkout with live peers, and one session whose hooks are timed. */
export class Scene {
  readonly repository: Wired;
  readonly peers: Player[];
  readonly me: Player;
  /** By kind of hook: what each sample cost. */
  readonly samples = new Map<string, Outcome[]>();
  private readonly sharedLines: number;
  private round = 0;

  constructor(
    private readonly rig: Rig,
    { files = 1200, peers = 5, filesEach = 2, history = 0, sharedLines = 2000, peersEdits = 10 },
  ) {
    this.repository = rig.repository(files);
    write(`${this.repository.path}/${SHARED_FILE}`, source("shared", sharedLines));
    rig.run({
      command: `touch -t 202001010000 ${SHARED_FILE} && git add src && git commit -qm Shared`,
      cwd: this.repository.path,
    });
    this.sharedLines = sharedLines;
    if (history > 0) rig.seed(this.repository.path, history);
    this.peers = Array.from({ length: peers }, (_, peer) => {
      const held = Array.from({ length: filesEach }, (_, file) => sourceFile(OWN_FILES + peer * filesEach + file));
      return new Player(rig, this.repository).settleIn(`Refactor the billing module, part ${peer}`, held);
    });
    this.me = new Player(rig, this.repository).settleIn("Measure the hooks", []);
    // Spread over the file, on even lines. The measured session's are odd.
    for (let edit = 0; edit < peersEdits; edit++) {
      const line = 2 * Math.floor((edit * sharedLines) / peersEdits / 2);
      this.peers[0]?.change(SHARED_FILE, `answer${line} = `, `answer${line} = await `);
    }
    this.me.change(SHARED_FILE, "answer1 = ", "answer1 = await ");
  }

  /** Keeps the peers live, however long the other scenes took to build. */
  wake(): void {
    for (const peer of this.peers) this.rig.run(peer.hook("PostToolBatch", { tool_calls: [] }));
  }

  /** One short turn with every kind of call in it. `between` runs before each timed job. */
  turn(between: () => void): void {
    const { me, rig } = this;
    const time = (kind: string, job: Job, expected = /^$/): string => {
      between();
      const outcome = rig.run(job);
      if (!expected.test(outcome.stdout)) throw new Error(`${kind} answered: ${outcome.stdout}`);
      this.samples.set(kind, [...(this.samples.get(kind) ?? []), outcome]);
      return outcome.stdout;
    };
    const call = (kind: string, [request, result]: [Job, Job], work?: () => void): void => {
      time(`${kind}, request`, request);
      work?.();
      time(`${kind}, result`, result);
      time(`${kind}, batch end`, me.endBatch(result));
    };
    const file = sourceFile(this.round % OWN_FILES);
    const content = source(`round ${this.round}`);
    const edit = (): void => write(me.at(file), content);

    // The first prompt after the last turn's discard brings the claims up to date; the next is the quiet one.
    time("prompt after claims changed", me.prompt(), /^$|Other agents/);
    rig.run(me.stop("Done."));
    time("quiet prompt", me.prompt());
    call("read", me.read());
    call("read-only shell", me.call("Bash", { command: "git status --short && grep -rn answer src | head -20" }));
    call("test run", me.call("Bash", { command: "npx vitest run" }));
    if (this.round % 2 === 0) call("edit", me.call("Write", { file_path: me.at(file), content }), edit);
    else call("writing shell", me.call("Bash", { command: `sed -i s/answer/reply/ ${file}` }), edit);
    const line = 3 + 2 * ((this.round * 97) % (this.sharedLines / 2 - 2));
    const { jobs, work } = me.edit(SHARED_FILE, `answer${line} = `, `answer${line} = await `);
    call("shared edit", jobs, work);
    call("opaque shell", me.call("Bash", { command: "python3 scripts/generate.py" }));
    const box = time("agents status", me.agents("status --task 'Measure the hooks'"), /^┌─ agent-/);
    time("passing stop", me.stop(`Done.\n${box}`));

    // Every edit that is timed takes a new claim and stores a new step.
    rig.run(me.agents(`discard -- ${file}`));
    this.round += 1;
  }
}
