:- module(task_categories,
          [ infer_categories/4,         % +AvatarAppearance, +Labels, +Placements, -Categories
            is_treasure/1, is_trap/1, is_exit/1, is_door/1, is_key/1,
            is_portable/1, is_sender/1, is_receiver/1, is_belt/1,
            matches/2,                  % +Object, +Other
            has_path/2                  % +Belt, -Directions
          ]).

/** <module> Relational categories: Pouncy, Tsividis & Gershman (2021), section 3.3

An instance specifies only visible features. An object's category follows from
its initial relations to the other objects, so it does not depend on particular
colours and shapes.

An appearance is Colour-Shape. An object is
object(Number, Appearance, Category).
*/

%!  infer_categories(+AvatarAppearance, +Labels, +Placements, -Categories) is det.
%
%   Placements are Appearance-(X-Y), and Categories has Appearance-Category for
%   each appearance. Labels pairs a shape with its category where no relation
%   determines it: only experience shows which of two shapes is the trap.

infer_categories(Avatar, Labels, Placements, Categories) :-
    pairs_keys(Placements, All),
    sort(All, Appearances),
    ( memberchk(Wall-(0-0), Placements) -> true ; Wall = none ),
    include(is_door_appearance(Placements, Appearances, Wall), Appearances, Doors),
    include(is_key_appearance(Doors), Appearances, Keys),
    Context = context{avatar: Avatar, wall: Wall, labels: Labels, doors: Doors, keys: Keys},
    findall(Appearance-Category,
            ( member(Appearance, Appearances),
              once(appearance_category(Category, Context, Appearance))
            ),
            Categories).

%   The first clause that matches gives the category.
appearance_category(exit, Context, Context.avatar).
appearance_category(wall, Context, Context.wall).
appearance_category(belt, _, _-Shape) :-
    belt_path(Shape, _).
appearance_category(Category, Context, _-Shape) :-
    memberchk([Shape, Category], Context.labels).
appearance_category(door, Context, Appearance) :-
    memberchk(Appearance, Context.doors).
appearance_category(key, Context, Appearance) :-
    memberchk(Appearance, Context.keys).
appearance_category(decoy, Context, _-Shape) :-
    memberchk(_-Shape, Context.keys).
appearance_category(treasure, _, _).

%   A door fills a gap in a wall, and an object of another shape has its colour.
is_door_appearance(Placements, Appearances, Wall, Appearance) :-
    once(shares_colour(Appearance, Appearances)),
    member(Appearance-(X-Y), Placements),
    member(DX-DY, [0-1, 1-0]),
    forall(member(Side, [-1, 1]),
           ( X1 is X+Side*DX, Y1 is Y+Side*DY, memberchk(Wall-(X1-Y1), Placements) )).

%   A key has the colour of a door.
is_key_appearance(Doors, Appearance) :-
    shares_colour(Appearance, Doors).

shares_colour(Colour-Shape, Appearances) :-
    member(Colour-Other, Appearances),
    Other \== Shape.

%   A belt's shape is the path along which it carries the avatar.
belt_path(belt_straight, [up, up, up]).
belt_path(belt_left,     [up, left, left]).
belt_path(belt_right,    [up, right, right]).

is_treasure(object(_, _, treasure)).
is_trap(object(_, _, trap)).
is_exit(object(_, _, exit)).
is_door(object(_, _, door)).
is_key(object(_, _, key)).
is_sender(object(_, _, sender)).
is_receiver(object(_, _, receiver)).
is_belt(object(_, _, belt)).

is_portable(object(_, _, Category)) :-
    memberchk(Category, [key, decoy]).

%!  matches(+Object, +Other) is semidet.

matches(object(_, Colour-_, _), object(_, Colour-_, _)).

%!  has_path(+Belt, -Directions) is det.

has_path(object(_, _-Shape, _), Directions) :-
    belt_path(Shape, Directions).
