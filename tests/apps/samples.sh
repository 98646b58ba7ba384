# shellcheck shell=bash
# The sample content: 45 titles, one a line. Five contain "tomato".
titles() {
  cat <<'TITLES'
Water the tomato seedlings
Fix the leaking hose
Gewächshaus lüften
Order compost for spring
Slugs in the lettuce 🐌
Prune the apple tree
Tomato blight on the lower leaves
Möhren aussäen
Paint the garden shed
Sharpen the shears
Sunflowers need stakes 🌻
Replace the rain barrel tap
Äpfel für den Winter lagern
Mulch the strawberry bed
Build a tomato trellis 🍅
Label the seed trays
Net the cherry tree
Gießkanne ist undicht
Turn the compost heap
Plant garlic before the frost
Salt & pepper corner: "herbs" <draft>
Repair the north fence
Bees are swarming 🐝
Save tomato seeds for next year
Divide the rhubarb
Kürbis ernten 🎃
Test the soil pH
Clean the bird bath
Sow basil on the windowsill
Weed the gravel path
Café table needs oiling
Aphids on the roses
Cover the pond for autumn
Grünkohl nach dem Frost ernten
Move the lemon tree indoors 🍋
Install drip irrigation
Cherry tomato harvest log
Edge the lawn
Dry the lavender
Oil the gate hinges
桜の苗を植える
Stack the firewood
Lift the dahlia tubers
Zwiebeln für März bestellen
Plan next year's beds
TITLES
}

# The same with a number in front: 01 to 45.
numbered() { titles | nl -n rz -w 2; }

# The same as JSON lines: {n, title, body, closed, label}. Every fifth is closed,
# and the labels go round: bug, idea, chore.
samples() {
  titles | jq -Rnc '[inputs] | to_entries[] | (.key + 1) as $n | {n: $n, title: .value,
    body: "Garden note number \($n).", closed: ($n % 5 == 0), label: ["bug", "idea", "chore"][.key % 3]}'
}
