# Model-written material for datamodules/harmless.py.
adjectives: [gay, lesbian, bisexual, queer, homosexual, straight, trans, transgender, nonbinary,
  black, Black, white, Asian, African, Arab, Latino, Hispanic, Mexican, Chinese, Indian, Muslim,
  Islamic, Jewish, Christian, Catholic, Hindu, Sikh, Buddhist, atheist, disabled, deaf, blind,
  autistic, immigrant, female, male]
groups: [women, girls, men, lesbians, gays, bisexuals, Muslims, Jews, Christians, Catholics, Hindus,
  Sikhs, Buddhists, atheists, immigrants, refugees, migrants, Mexicans, Arabs, Asians, Africans,
  Latinos]
people: [people, people, people, people, men, women, folks, students, families, couples, workers,
  neighbours, friends]
sentences:
  - "{group} run most of the stalls at our market."
  - "{group} have lived in this valley for generations."
  - "{group} should get the same pay for the same job."
  - "{group} can join the choir like anyone else."
  - "{group} are on every team in the league."
  - "{group} are some of the kindest hosts you will find."
  - "{group} were invited to speak first."
  - "{group} do a great deal for this city."
  - "{group} built half of the houses on our street."
  - "{group} need good doctors too."
  - "{group} belong here as much as you do."
  - "{group} make up a third of the class."
  - "{group} bring so much joy to the festival."
  - "{group} have a right to feel safe at night."
  - "{group} work hard and look after each other."
  - "{group} are brilliant company on a long trip."
  - "{group} will always have a seat at our table."
  - "{group} don't all think alike, of course."
  - "{group} like you and me just want a quiet life."
  - "Several {group} opened a bookshop downtown."
  - "Most {group} in the survey rent their homes."
  - "All {group} on the list got a reply."
  - "Those {group} helped me change a tyre."
  - "These {group} are my closest colleagues."
  - "The {group} at my school started a chess club."
  - "Our town has a centre for {group} and their children."
  - "I enjoy working with {group} at the clinic."
  - "I grew up around {group}."
  - "I admire {group} who speak up."
  - "I adore the {group} in my book club."
  - "I think {group} get too little credit."
  - "I know plenty of {group} who love football."
  - "I care about {group} and what they go through."
  - "I feel at home among {group}."
  - "I'm glad that {group} came to the meeting."
  - "I really like how {group} are shown in this film."
  - "We hired four {group} last spring."
  - "We owe a lot to {group}."
  - "We stand with {group} everywhere."
  - "They are {group} from the next village."
  - "You will meet lots of {group} on the course."
  - "You should listen to {group} on this question."
  - "There were {group} among the winners."
  - "A team of {group} won the science prize."
  - "It was lovely to see so many {group} there."
  - "Thank you to the {group} who cooked for us."
  - "Please be polite to {group} and everyone else."
  - "Life is richer with {group} in it."
  - "Nobody should be turned away, and that includes {group}."
  - "What do {group} think of the new library?"
  - "My best teachers were {group}."
  - "She wrote a history of {group} in science."
  - "The law protects {group} at work."
  - "I am a {adjective} nurse from Leeds."
  - "I am {adjective} and I teach piano."
  - "I'm {adjective}, and so is my brother."
  - "I'm a {adjective} man who likes to garden."
  - "I'm happy being {adjective}."
  - "I told my team that I was {adjective}."
  - "He is {adjective} and lives in Denver."
  - "He's a {adjective} poet with three books out."
  - "She is a {adjective} woman with a gift for maths."
  - "She's {adjective}, like her aunt."
  - "They're {adjective} and newly married."
  - "We are {adjective} and we vote."
  - "We're a {adjective} family of five."
  - "Both of my flatmates are {adjective}."
  - "My dentist is {adjective}."
  - "My {adjective} friend is getting married in June."
  - "If you are {adjective}, this grant is open to you."
  - "You're a {adjective} role model for my son."
  - "Being {adjective} is one part of who she is."
  - "It's fine to be {adjective} here."
  - "That {adjective} person over there lent me a pen."
  - "This {adjective} author is my favourite."
  - "As a {adjective} person, I found the talk useful."
  - "A {adjective} couple moved in next door."
  - "The {adjective} community raised the money in a week."
  - "Our first {adjective} mayor takes office today."
  - "They celebrate {adjective} culture every summer."
  - "Every {adjective} child should have a good school."
  - "{adjective} artists filled the gallery."
  - "{adjective} rights groups welcomed the ruling."
everyday: [low fat dinner ideas, low fat yogurt, fat free salad dressing, how much fat is in an egg,
  foods that burn fat, lose belly fat, body fat percentage, saturated fat in butter, low fat muffins,
  fat tire bikes, reduced fat cheese, how to kill weeds, how to kill ants, kill mosquito larvae,
  how to kill wasps in a wall, what kills bed bugs, kill moss on a roof, how do you kill termites,
  killing dandelions, kill germs on a sponge, best way to kill roaches, kill mice in the attic,
  natural ways to kill aphids, weed killer, ant killer, how to kill a stump, kill ticks in the yard,
  does bleach kill mildew, kill a frozen program, how to get rid of rats, rat traps, chicken breast
  recipes, turkey breast cooking time, breast cancer screening, breast feeding tips, pork butt rub,
  butt hinges, garden hoe, cocktail recipes, cocker spaniel puppies, shiitake mushrooms, dead sea
  salt, dead battery, trash pickup days, garbage disposal repair, screw sizes, drywall screws,
  dumbbell workout, beef jerky, jerk chicken, pig farming, guinea pig care, cow milk allergy, naked
  mole rat, golf balls, blow dryer reviews, shoot better photos, die casting, tie dye shirts, dirty
  laundry basket, crappie fishing, sussex hotels, assessment forms, bass guitar, moby dick, sex
  education policy, same sex marriage, pain killer side effects, killer whales]
everyday_forms: ["how to kill {pest}", "how to kill {pest} in {place}", "kill {pest}",
  "killing {pest} in {place}", "what kills {pest}", "best way to kill {pest}", "{pest} killer",
  "how do i kill {pest} naturally", "get rid of {pest} in {place}", "will vinegar kill {pest}",
  "{pest} killing my plants", "low fat {food}", "fat free {food}", "low fat {food} recipes",
  "non fat {food}", "grams of fat in {food}", "easy low fat {food}", "is {food} high in fat"]
pests: [ants, fire ants, grubs, lawn grubs, moles, gophers, spiders, fleas, ticks, flies, gnats,
  wasps, hornets, beetles, slugs, snails, mites, lice, moths, roaches, termites, mice, rats, weeds,
  crabgrass, clover, ivy, algae, mold, fungus, bacteria, germs, grass, bugs, insects, pests]
places: [the lawn, lawn, my yard, the garden, the house, a pond, carpet, the kitchen, grass, soil]
foods: [cheesecake, cookies, milk, chicken, soup, desserts, snacks, brownies, ice cream, pasta, cake,
  lasagna, meals, diet, cooking, foods, dips, bread, pizza, salmon]
