/**
 * If A deletes `return None` and it comes back in the same place, it is HEAD's line again, and A's deletion is undone.
 * If B types it there, the weave keeps both acts, so that discarding B's change gives A's deletion back:
 *
 *     return None    gone: A
 *     return None    by: B, within: A
 */

import { entriesOf, putsBack } from "./dependencies.ts";
import { match } from "./diff.ts";
import { type Draft, keepsBeneath } from "./draft.ts";
import { attributeOf } from "./encoding.ts";
import { isTelling, resembles } from "./likeness.ts";
import { listKeyOf } from "./lists.ts";
import { type Author, isBase, isIntact, isOnBranch, type Line, mapRegions, textOf, textsOf } from "./weave.ts";

type Revival = [hidden: Line, fresh: Line];

export function reviveLines(draft: Draft): void {
  const { edit, cut } = draft;
  if (!draft.lines.some((line) => line.gone && !cut.has(line))) return;
  // An added line that comes back by any other way than an edit has its old author.
  const keepsBoth = (line: Line): boolean =>
    keepsBeneath(edit, line.gone) && (edit.how === "edit" || isBase(line) || isOnBranch(line.gone));

  const replaced = stillReplaced(draft);
  const revive = (region: Line[]): Line[] => {
    const revived = revivalsIn(
      region.filter((line) => !replaced.has(line)),
      draft,
      keepsBoth,
    );
    if (revived.length === 0) return region;
    const result = reorder(region, revived, draft.fresh, keepsBoth);
    const undone = new Set(revived.flatMap(([{ text, gone }]) => (attributeOf(text) === "end" ? [] : (gone ?? []))));
    for (const [hidden, line] of revived) {
      if (keepsBoth(hidden)) line.within = hidden.gone;
      else Object.assign(line, { by: hidden.by, within: hidden.within, via: hidden.via });
      if (hidden.by && !keepsBoth(hidden)) draft.returned.add(hidden.by);
      draft.fresh.delete(line);
    }
    if (!draft.reformatted) for (const author of undone) draft.removed.add(author);
    // Their versions cannot be kept beneath, since they would come back beside the lines that they had replaced.
    const erased = new Set(revived.flatMap(([hidden]) => (keepsBoth(hidden) ? [] : (hidden.gone ?? []))));
    for (const line of region) {
      if (line.by && undone.has(line.by) && erased.has(line.by) && cut.delete(line)) line.gone = line.by;
    }
    return result;
  };
  // Where the edit must be fit to discard, no hidden line moves past a line that stays.
  const stays = (line: Line): boolean => !line.gone && !draft.fresh.has(line);
  const isExact = edit.how === "edit" || draft.lines.some((line) => !cut.has(line) && keepsBoth(line));
  draft.lines = mapRegions(draft.lines, revive, isExact ? stays : isIntact);
}

/** The hidden lines whose replacements the edit leaves alone. A like line that it adds beside those is a new one. */
function stillReplaced({ lines, fresh, cut }: Draft): Set<Line> {
  const replaced = new Set<Line>();
  mapRegions(lines, (region) => {
    if (!region.some((line) => fresh.has(line))) return region;
    const entries = entriesOf(region.filter((line) => !fresh.has(line)));
    const touched = new Set(entries.flatMap(({ top, addedIn }) => (cut.has(top) ? addedIn : [])));
    for (const { top, cutIn, deleters } of entries) if (cutIn && !deleters && !touched.has(cutIn)) replaced.add(top);
    return region;
  });
  return replaced;
}

function revivalsIn(region: readonly Line[], draft: Draft, keepsBoth: (line: Line) => boolean): Revival[] {
  const fresh = region.filter((line) => draft.fresh.has(line));
  if (fresh.length === 0) return [];
  const cut = region.filter((line) => draft.cut.has(line));
  const lists = new Set(cut.flatMap(({ text }) => listKeyOf(text) ?? []));
  // An old version of a list goes on top of the others like any new one.
  const isStacked = (line: Line): boolean => lists.size > 0 && keepsBoth(line) && lists.has(listKeyOf(line.text) ?? "");
  const hidden = region.filter(
    (line, at) =>
      line.gone && !draft.cut.has(line) && !line.moved && !putsBack(region[at + 1], line) && !isStacked(line),
  );
  const pairs = match(textsOf(hidden), textsOf(fresh)).map(([one, other]) => [hidden[one], fresh[other]] as Revival);
  const paired = new Set(pairs.map(([, line]) => line));
  const rest = textOf(fresh.filter((line) => !paired.has(line)));
  const cutBy = Map.groupBy(cut, ({ by }) => by);
  // The person changed `return None` to `return fix(x)`. Wrapping that, with a `return None` after it, undoes nothing.
  const livesOn = new Set<Author | undefined>(
    [...cutBy].flatMap(([by, lines]) =>
      by && by !== draft.edit.author && resembles(textOf(lines), rest, 1) ? by : [],
    ),
  );
  const isMeant =
    (pairs.length === fresh.length && pairs.length === hidden.length) || pairs.some(([{ text }]) => isTelling(text));
  return pairs.filter(
    ([{ text, gone }, { by }]) =>
      (isMeant || gone === by || cutBy.has(gone)) && (attributeOf(text) || !livesOn.has(gone)),
  );
}

/** Puts each new line in the place of its hidden twin. Hidden lines keep their order, and so do visible ones. */
function reorder(
  region: readonly Line[],
  revived: readonly Revival[],
  fresh: ReadonlySet<Line>,
  keepsBoth: (line: Line) => boolean,
): Line[] {
  const sections: Line[][] = Array.from({ length: revived.length + 1 }, () => []);
  let hiddenPassed = 0;
  let visiblePassed = 0;
  for (const line of region) {
    if (line === revived[hiddenPassed]?.[0]) hiddenPassed++;
    else if (line === revived[visiblePassed]?.[1]) visiblePassed++;
    else sections[line.gone ? hiddenPassed : visiblePassed]?.push(line);
  }
  return sections.flatMap((section, at) => {
    const isAllNew = section.every((line) => line.gone || fresh.has(line));
    if (isAllNew) section.sort((one, other) => Number(!one.gone) - Number(!other.gone));
    const pair = revived[at];
    return pair ? [...section, ...(keepsBoth(pair[0]) ? pair : [pair[1]])] : section;
  });
}
