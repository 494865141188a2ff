// A button opens a photo, turns a page, or leads back to the search's hits.
element.addEventListener("click", (event) => {
  const asked = event.target.closest("button")?.dataset ?? {};
  if (asked.photo) trigger("click", { photo: JSON.parse(asked.photo) });
  if (asked.page) trigger("select", { page: Number(asked.page) });
  if (asked.page || asked.back) document.getElementById("found").scrollIntoView();
});

// A photo's panel is drawn several times as its slower parts arrive, and scrolled to only once.
let last;
watch("value", () => {
  const visit = element.querySelector("[data-visit]")?.dataset.visit;
  if (visit && visit !== last) element.scrollIntoView();
  last = visit;
});
