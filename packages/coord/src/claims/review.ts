import type { EventOf } from "@abreast/events-v3";
import { fileFields, type Holding } from "../files.ts";
import { inSameGroup } from "../session.ts";
import { isShared } from "../settings.ts";
import { ABSENT, type Transaction } from "../transaction.ts";
import type { Call, Claim } from "../view.ts";
import { isAuthor, names } from "./standing.ts";

/** A call that could explain a change: one that is open, or the one that has just closed. */
export interface Suspect {
  session: string;
  call: Call;
  closed: boolean;
}

/** What is known of a held file that is not as its holder left it. */
interface Evidence {
  basis: Claim["basis"];
  now: "same" | "absent" | "present";
  clean: boolean;
  shared: boolean;
  /** What a commit since then took of the file. */
  committed?: "same" | "other";
  /** The suspects among its authors, and among everyone else. */
  own: Suspect[];
  peers: Suspect[];
  /** The peer to blame, if the suspects are all of its group. */
  culprit?: string;
}

type Finding =
  | { is: "touched" | "committed" | "undecided" | "disowned" }
  | { is: "own_work" | "coauthored"; session: string }
  | { is: "disturbed"; how: EventOf<"work.disturbed">["how"]; by?: string };

function classify({ basis, now, clean, shared, committed, own, peers, culprit }: Evidence): Finding {
  if (now === "same") return { is: "touched" };
  if (committed === "same") return { is: "committed" };
  const atStake = basis !== "asked" && (!committed || culprit !== undefined);
  const loss = !atStake || committed ? undefined : now === "absent" ? "removed" : clean ? "reverted" : undefined;

  // A loss is reported even when the holder's own script is the only suspect: few scripts mean to undo their own work.
  if (own.length > 0 && !loss) {
    const closed = [...own, ...peers].find((suspect) => suspect.closed);
    if (!closed) return { is: committed && clean ? "committed" : "undecided" };
    // It changed within a peer's script, while the holder's ran too. Only the holder can tell, so nobody is blamed.
    if (peers.includes(closed) && atStake && !shared) return { is: "disturbed", how: "overwritten" };
    return { is: "own_work", session: own[0]?.session ?? closed.session };
  }

  if (loss) return { is: "disturbed", how: loss, by: culprit };
  if (culprit && shared) return { is: "coauthored", session: culprit };
  if (culprit && atStake) return { is: "disturbed", how: "overwritten", by: culprit };
  return basis === "inferred" ? { is: "disowned" } : { is: "disturbed", how: "changed" };
}

/** Works out what happened to a changed file, and tells whom it concerns. Gives the reason, if that ends the claim. */
export function review(
  tx: Transaction,
  holding: Holding,
  clean: boolean,
  suspects: Suspect[],
): "clean" | "disowned" | undefined {
  const { world } = tx;
  const { file, claim } = holding;
  const fields = fileFields(file);
  const before = claim.state;
  const state = world.tree.state(file);
  const update = (session: string, change: EventOf<"claim.updated">["change"]): undefined =>
    void tx.emitClaim(session, { type: "claim.updated", ...fields, state, change });

  const isSame = state.digest !== undefined && state.digest === before.digest;
  const finding = classify({
    basis: claim.basis,
    now: isSame ? "same" : state.stamp === ABSENT ? "absent" : "present",
    clean,
    shared: isShared(tx.settings, file.path),
    committed: isSame || claim.basis === "asked" ? undefined : commitOf(tx, holding),
    ...sides(tx, holding, suspects),
  });

  switch (finding.is) {
    case "committed":
      return "clean";
    case "disowned":
      return "disowned";
    case "undecided":
      return undefined;
    case "touched":
      return update(claim.holder, "none");
    case "coauthored":
    case "own_work":
      if (clean) return update(claim.holder, "outside");
      if (finding.is === "coauthored") tx.emitClaim(finding.session, { type: "claim.joined", ...fields });
      world.rescue.keep(file, "held", finding.session);
      return update(finding.session, "script");
    case "disturbed": {
      const { how, by } = finding;
      if (!clean) world.rescue.keep(file, "found");
      const restorable = how !== "changed" && before.digest !== undefined && world.rescue.markLost(file, before.digest);
      tx.emit(claim.holder, { type: "work.disturbed", ...fields, how, by, restorable, digest: before.digest });
      return update(claim.holder, "outside");
    }
  }
}

function commitOf({ world }: Transaction, { file, claim }: Holding): Evidence["committed"] {
  const digests = world.tree.committed(file, claim.state.reflog);
  if (digests.includes(claim.state.stamp === ABSENT ? ABSENT : (claim.state.digest ?? ""))) return "same";
  // An earlier version of the holder's, staged before its last edit, leaves that edit as uncommitted as it was.
  return digests.some((digest) => !world.rescue.isHeld(file, digest)) ? "other" : undefined;
}

function sides(
  { view }: Transaction,
  { file, claim }: Holding,
  all: Suspect[],
): Pick<Evidence, "own" | "peers" | "culprit"> {
  const suspects = all.filter(
    ({ call }) => names(call, file) || (call.action === "script" && call.worktree === file.worktree),
  );
  const own = suspects.filter(({ session }) => isAuthor(view, claim, session));
  const peers = suspects.filter((suspect) => !own.includes(suspect));
  const first = own.length === 0 ? peers[0]?.session : undefined;
  const isSole = first !== undefined && peers.every(({ session }) => inSameGroup(view, first, session));
  return { own, peers, culprit: isSole ? first : undefined };
}
