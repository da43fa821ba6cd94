import { type Author, authorsOf, currentOf, discard, merge, select, sharesOf, type Weave } from "@abreast/changes";

// Whole changes stand in for lines here, until packages/changes has these operations.

export interface LineDependency {
  author: Author;
  needs: Author;
  lines: [number, number][];
}

export function withNeeds(weave: Weave, authors: readonly Author[]): Author[] {
  const selected = select(weave, authors);
  return "version" in selected ? [...authors] : withNeeds(weave, [...authors, ...selected.needs]);
}

export function needsOf(weave: Weave, authors: readonly Author[]): LineDependency[] {
  return sharesOf(weave).flatMap(({ author, lines }) =>
    authors.includes(author)
      ? withNeeds(weave, [author]).flatMap((needs) => (authors.includes(needs) ? [] : { author, needs, lines }))
      : [],
  );
}

export function neededBy(weave: Weave, authors: readonly Author[]): LineDependency[] {
  const rest = authorsOf(weave).filter((author) => !authors.includes(author));
  return needsOf(weave, rest);
}

export function partial(weave: Weave, authors: readonly Author[], _takenAs: (author: Author) => Author) {
  return { weave, taken: authors.filter((one) => withNeeds(weave, [one]).every((other) => authors.includes(other))) };
}

export function settle(weave: Weave, authors: readonly Author[]): Weave {
  const selected = select(weave, authors);
  return merge(weave, "version" in selected ? selected.version : currentOf(weave)).weave;
}

export function discardTogether(weaves: readonly Weave[], authors: readonly Author[]) {
  return weaves.map((weave) => discard(weave, authors));
}
