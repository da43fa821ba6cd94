import { type Disk, initialiseStore, StoreError } from "../../src/index.ts";
import { type Call, emitCall } from "../support/holders.ts";
import { Random } from "../support/random.ts";
import { checkAfterCrash, NEVER, openStore, recordIntake, STATE } from "./checks.ts";
import { Killed, Machine, type SimulatedProcess, type Step } from "./process.ts";

const PROCESSES_PER_RUN = 16;
const DEEPEST_INTERLEAVING = 2;

/** When a flush is left out, the checks go where they can show it: many power cuts in each of the next few steps. */
const AFTER_SKIPPED_FLUSH = { steps: 6, powerCuts: 6 };

export interface Options {
  /** Asked before each flush whether to leave it out. */
  skipFlush?: () => boolean;
}

export interface Totals {
  kills: number;
  powerCuts: number;
  ioErrors: number;
}

class InjectedError extends Error {}

/**
 * Runs the real store through a few processes, picked by the seed. At every step that writes or flushes, the disk is
 * copied as a kill and as a power cut would leave it, and each copy is recovered and checked. The run itself suffers
 * kills, power cuts, I/O errors and processes that cut in, so recovery is crashed at every step like the rest.
 */
export function simulate(seed: number, options: Options = {}): Totals {
  try {
    return new Simulation(seed, options).run();
  } catch (cause) {
    throw new Error(`Seed ${seed}: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}

class Simulation {
  readonly #random: Random;
  /** Apart from the run's own, so that checking fewer crashes does not change the run. */
  readonly #crashRandom: Random;
  readonly #acknowledged: string[] = [];
  readonly #totals: Totals = { kills: 0, powerCuts: 0, ioErrors: 0 };
  #machine = new Machine();
  #calls = 0;
  #depth = 0;
  #hadPowerCut = false;
  #stepsOfInterest = 0;
  #failure: unknown;

  constructor(
    seed: number,
    private readonly options: Options,
  ) {
    this.#random = new Random(seed);
    this.#crashRandom = new Random(~seed);
  }

  run(): Totals {
    initialiseStore(STATE, this.#machine.spawn({ skipsFlush: () => this.#skipsFlush() }));
    for (let count = 0; count < PROCESSES_PER_RUN; count++) {
      this.#runProcess();
      this.#checkCrashes();
      if (this.#failure) throw this.#failure;
      if (this.#random.chance(0.1)) {
        this.#machine = new Machine(this.#machine.root.afterPowerCut(this.#random));
        this.#hadPowerCut = true;
      }
    }
    return this.#totals;
  }

  #runProcess(): void {
    const random = this.#random;
    const rival = random.chance(0.2) ? this.#machine.spawn().lock(`${STATE}/claim.lock`, 0) : undefined;
    const process: SimulatedProcess = this.#machine.spawn({
      beforeStep: (step) => {
        if (step.kind === "wait" && random.chance(0.6)) rival?.release();
        this.#beforeStep(process, step);
      },
      skipsFlush: () => this.#skipsFlush(),
    });
    this.#depth++;
    try {
      this.#act(process);
    } catch (error) {
      if (!isExpected(error)) this.#failure ??= error;
    }
    this.#depth--;
    rival?.release();
  }

  #act(disk: Disk): void {
    const store = openStore(disk);
    const call: Call = { tag: `call ${this.#calls++}`, path: this.#random.pick(["a", "b"]), hasStep: true };
    const role = this.#random.pick(["tool", "tool", "tool", "boundary", "boundary", "leave", "reconcile", "cache"]);
    if (role === "cache") {
      if (this.#random.chance(0.5)) store.rebuild();
      else this.#machine.spawn().remove(`${STATE}/cache`);
      return;
    }
    if (role === "leave") {
      store.spool().leave(call);
      this.#acknowledged.push(call.tag);
      return;
    }

    if (role !== "tool") recordIntake(store);
    if (role !== "reconcile") {
      try {
        store.publish((draft) => emitCall(draft, call), { deadline: NEVER, intake: () => call });
      } catch (error) {
        if (!isTimeout(error)) throw error;
      }
      this.#acknowledged.push(call.tag);
    }
    if (role !== "tool") store.drain(NEVER);
  }

  #beforeStep(process: SimulatedProcess, step: Step): void {
    const random = this.#random;
    if (this.#depth < DEEPEST_INTERLEAVING && random.chance(step.kind === "flush" ? 0.15 : 0.015)) this.#runProcess();
    if (step.kind === "write" || step.kind === "flush") this.#checkCrashes();
    if (random.chance({ flush: 0.12, write: 0.015, read: 0, lock: 0.01, wait: 0.1 }[step.kind])) process.kill();
    if (random.chance(step.kind === "read" ? 0.002 : 0.02)) {
      this.#totals.ioErrors++;
      throw new InjectedError(step.kind === "write" ? "ENOSPC" : "EIO");
    }
  }

  #skipsFlush(): boolean {
    const skips = this.options.skipFlush?.() ?? false;
    if (skips) this.#stepsOfInterest = AFTER_SKIPPED_FLUSH.steps;
    return skips;
  }

  /** A failure is kept for later: thrown here, it would reach the store as if it came from the disk. */
  #checkCrashes(): void {
    if (this.#failure) return;
    try {
      if (!this.options.skipFlush) {
        this.#checkKill();
        this.#checkPowerCut();
      } else if (this.#stepsOfInterest-- > 0) {
        for (let count = 0; count < AFTER_SKIPPED_FLUSH.powerCuts; count++) this.#checkPowerCut();
      }
    } catch (error) {
      this.#failure = error;
    }
  }

  #checkKill(): void {
    this.#totals.kills++;
    checkAfterCrash(new Machine(this.#machine.root.copy()), this.#acknowledged, this.#hadPowerCut);
  }

  #checkPowerCut(): void {
    this.#totals.powerCuts++;
    checkAfterCrash(new Machine(this.#machine.root.afterPowerCut(this.#crashRandom)), this.#acknowledged, true);
  }
}

/** `rebuild` is right to fail when the cache is deleted under it. */
function isExpected(error: unknown): boolean {
  const lostCache = String(error).includes(`ENOENT: ${STATE}/cache/`);
  return error instanceof Killed || error instanceof InjectedError || isTimeout(error) || lostCache;
}

function isTimeout(error: unknown): boolean {
  return error instanceof StoreError && error.code === "LOCK_TIMEOUT";
}
