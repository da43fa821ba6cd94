import { Moment, settleAll, type View } from "@abreast/coord";
import type { Workspace } from "./workspace.ts";
import { worldOf } from "./world/world.ts";

/** The view without the claims that a commit has ended since the last hook. It writes nothing. */
export function currentView(workspace: Workspace): View {
  return imagine(workspace, (moment) => {
    settleAll(moment);
    return moment.view;
  });
}

/** Makes a decision, and stores none of it. */
export function imagine<R>({ checkout, settings, store }: Workspace, decide: (moment: Moment) => R): R {
  return store.rehearse((draft) =>
    decide(new Moment(draft, worldOf(checkout, { readOnly: true }), settings, Date.now())),
  );
}
