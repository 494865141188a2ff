// The ballot, name and models that the browser kept, perhaps from another workspace.
([usual, names]) => {
  const [kind, rater, kept] = JSON.parse(localStorage.rater ?? "null") ?? [usual, "", []];
  const chosen = kept.filter((name) => names.includes(name));
  return [kind, rater, chosen.length ? chosen : names.slice(0, 2)];
}
