// Without this script, the levels stand one under another.
const steps = [...document.querySelectorAll("#levels button")];
function show(chosen) {
  for (const step of steps) {
    step.setAttribute("aria-pressed", step === chosen);
    document.getElementById(step.getAttribute("aria-controls")).hidden = step !== chosen;
  }
}
for (const step of steps) step.addEventListener("click", () => show(step));
show(steps.find((step) => step.getAttribute("aria-pressed") === "true"));
document.querySelector("#levels .steps").hidden = false;
