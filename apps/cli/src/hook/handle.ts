import type { Checkout } from "@abreast/checkout";
import {
  branchOf,
  type CheckoutWorld,
  codeOf,
  openStore,
  processOf,
  tidy,
  tidyIsDue,
  usableSettings,
  worldOf,
} from "@abreast/checkout";
import { decide, instanceId, isBoundary, type Signal, Transaction, type View } from "@abreast/coord";
import type { Draft } from "@abreast/events-v3";
import type { Delivery } from "@abreast/hooks";
import { recordRequests } from "../backlog/requests.ts";
import { type LeftSignal, recordSignals } from "../backlog/signals.ts";
import { type Answer, answer } from "./answer.ts";
import { type Foresight, foreseeCommand, foreseeEdit, foreseeNothing } from "./foresee.ts";
import type { HookOutput } from "./output.ts";

/** How long a hook may wait for locks in all. The rest of the design's 2 s and 0.5 s is for leaving in order. */
const WAIT_MS = 1700;
const WAIT_AT_END_MS = 350;

/** signal -> intake -> decide -> ready WAL -> reply -> drain, if at a boundary. */
export function handle(checkout: Checkout, reported: Signal, bodies: Delivery["bodies"], output: HookOutput): void {
  const now = Date.now();
  const deadline = now + (reported.kind === "session_end" ? WAIT_AT_END_MS : WAIT_MS);
  const attempt = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      return void output.fail(error);
    }
  };

  const settings = usableSettings(checkout, (problem) => output.fail(problem));
  const store = openStore(checkout, (error) => output.fail(error));
  const workspace = { checkout, settings, store };
  const world = worldOf(checkout);
  const { capabilities } = output.adapter;

  const foresight = attempt(() => foresee(checkout, world, reported, bodies));
  const signal = foresight && reported.kind === "tool_request" ? { ...reported, call: foresight.call } : reported;
  const facts = {
    worktree: checkout.worktree.name,
    branch: branchOf(checkout.worktree),
    process: signal.pid && !signal.parent ? processOf(signal.pid) : undefined,
  };
  const left: LeftSignal = { signal, facts, plan: foreseeNothing(checkout), at: now };
  let latest: Answer | undefined;
  const respond = (draft: Draft<View>): Answer & { tx: Transaction } => {
    const tx = new Transaction(draft, world, settings, now);
    left.plan = foresight?.plan(tx.view) ?? left.plan;
    const decision = decide(tx, signal, { capabilities, facts, plan: left.plan, late: false });
    latest = answer(tx, decision, { checkout, world, signal, capabilities, analysis: foresight?.analysis });
    return { tx, ...latest };
  };

  attempt(() => recordSignals(workspace, world, deadline));
  attempt(() => recordRequests(workspace, world, deadline, instanceId(signal.client, signal.session)));
  const published = attempt(() =>
    store.publish(respond, {
      deadline,
      intake: () => ({ ...left, wasRefused: latest?.reply.refusal !== undefined }),
      // Under the lock, so that two hooks of one session cannot both deliver the same news.
      published({ tx, reply, shown }) {
        for (const problem of world.problems) output.fail(problem);
        output.reply(reply);
        if (shown) tx.emit(shown.session, shown.body);
      },
    }),
  );
  // A peer's work is worth guarding even when nothing can be recorded.
  if (!published) {
    output.reply({ refusal: latest?.reply.refusal });
    return;
  }

  if (drains(signal)) {
    try {
      store.drain(deadline);
    } catch (error) {
      // The rows are safe in the WAL, and the next boundary takes them.
      if (codeOf(error) !== "LOCK_TIMEOUT") output.fail(error);
    }
  }
  const hasTimeToTidy = signal.kind === "session_start" || signal.kind === "stop";
  if (hasTimeToTidy && tidyIsDue(checkout)) tidy(checkout, published.tx.view);
}

function foresee(
  checkout: Checkout,
  world: CheckoutWorld,
  signal: Signal,
  { command }: Delivery["bodies"],
): Foresight | undefined {
  if (signal.kind !== "tool_request") return undefined;
  const { call, cwd } = signal;
  if (call.action === "edit") return foreseeEdit(checkout, cwd, call);
  return command === undefined ? undefined : foreseeCommand(checkout, world, cwd, call, command);
}

function drains(signal: Signal): boolean {
  const defer = process.env.HARNERY_EXPERIMENT_DEFER_V3_DRAIN;
  return defer === "0" || (defer !== "1" && isBoundary(signal));
}
