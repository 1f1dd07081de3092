// Giving up takes two clicks on two different buttons. Both are in the header, which no dialog covers.

export class GiveUpControl {
  #button = document.getElementById("give-up");
  #confirmation = document.getElementById("confirm-give-up");

  constructor(connection, onOpen) {
    this.#button.addEventListener("click", () => {
      this.#button.blur();
      if (!this.#confirmation.hidden || !connection.isOnline) return this.reset();
      onOpen();
      this.#confirmation.hidden = false;
      this.#button.textContent = "Keep playing";
    });
    this.#confirmation.addEventListener("click", () => {
      this.reset();
      connection.send({ action: "give_up" });
    });
  }

  setAvailable(isAvailable) {
    this.#button.hidden = !isAvailable;
    if (!isAvailable) this.reset();
  }

  reset() {
    this.#confirmation.hidden = true;
    this.#button.textContent = "Give up";
  }
}
