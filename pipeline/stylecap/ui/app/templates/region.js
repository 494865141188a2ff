// The component's value is the corners that were clicked, as shares of the photo's sides.
element.addEventListener("click", (event) => {
  if (event.target.matches("img")) {
    const box = event.target.getBoundingClientRect();
    const corner = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    props.value = props.value.length === 1 ? [[...props.value[0]], corner] : [corner];
  } else if (event.target.matches("button")) {
    props.value = [];
  } else {
    return;
  }
  trigger("input");
});
