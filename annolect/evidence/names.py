"""Kinds of name in which any one can stand in another's place, and the sentence still reads naturally."""

_GIVEN_NAMES = (
    "Aaron Adam Alan Andrew Anthony Ben Brian Charles Chris Colin Craig Daniel Darren David Dennis Edward Eric Frank "
    "Gary George Graham Harry Henry Ian Jack James Jason Jeremy Joe John Jonathan Joseph Keith Kevin Liam Luke Mark "
    "Martin Matthew Michael Neil Nick Oliver Patrick Paul Peter Philip Richard Robert Ryan Scott Sean Simon Stephen "
    "Steve Stuart Thomas Tim Tom Tony William",
    "Alice Amanda Amy Angela Anna Anne Barbara Caroline Catherine Claire Diane Elizabeth Emily Emma Hannah Helen Jane "
    "Jennifer Jessica Julia Julie Karen Kate Laura Lauren Linda Lisa Lucy Margaret Maria Mary Michelle Nicola Olivia "
    "Rachel Rebecca Sarah Sophie Susan",
    "Alberto Alejandro Antonio Bruno Carlos Diego Eduardo Felipe Fernando Gustavo Javier Jorge Juan Lucas Luis Manuel "
    "Marcos Miguel Pablo Pedro Rafael Ricardo Roberto Rodrigo Sergio",
    "Abdul Ahmed Ali Hassan Ibrahim Karim Khalid Mohamed Mustafa Omar Tariq Youssef",
)
_OTHER_NAMES = (
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "January February March April May June July August September October November December",
    "Austria Belgium Croatia Denmark England Finland France Germany Greece Hungary Ireland Italy Norway Poland "
    "Portugal Romania Russia Scotland Serbia Spain Sweden Switzerland Ukraine Wales",
    "Argentina Bolivia Brazil Canada Chile Colombia Cuba Ecuador Mexico Panama Paraguay Peru Uruguay Venezuela",
    "Australia Bangladesh China India Indonesia Iran Iraq Japan Malaysia Nepal Pakistan Syria Thailand Turkey Vietnam",
    "Algeria Cameroon Egypt Ethiopia Ghana Kenya Libya Morocco Nigeria Senegal Somalia Tanzania Tunisia Uganda",
    "Belgian Brazilian Canadian Chinese Danish Dutch French German Greek Japanese Mexican Norwegian Polish Portuguese "
    "Russian Spanish Swedish Turkish",
    "Amsterdam Athens Berlin Brussels Copenhagen Dublin Lisbon London Madrid Moscow Oslo Paris Prague Rome Vienna",
    "Birmingham Bristol Cardiff Edinburgh Glasgow Leeds Leicester Liverpool Manchester Nottingham Sheffield",
    "Atlanta Baltimore Boston Chicago Dallas Denver Detroit Houston Miami Philadelphia Seattle",
    "Alabama Arizona California Colorado Florida Illinois Kansas Michigan Nevada Ohio Oregon Tennessee Texas Utah",
)

# A name -> all of its kind.
GIVEN_NAMES = {name: kind for kind in map(str.split, _GIVEN_NAMES) for name in kind}
OTHER_NAMES = {name: kind for kind in map(str.split, _OTHER_NAMES) for name in kind}
