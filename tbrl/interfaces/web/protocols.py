"""The protocols of free play and of the experiments: each yields a participant's screens in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tbrl.engine import Game
from tbrl.environment.observation_modes import ObservationModeName
from tbrl.interfaces.web.appearance import Appearance
from tbrl.interfaces.web.game_play import GamePlay, Timing
from tbrl.interfaces.web.screens import NEXT, Dialog, Paragraph, Screen, Script, build_notice
from tbrl.interfaces.web.session import ParticipantContext
from tbrl.interfaces.web.task_play import play_instance
from tbrl.interfaces.web.videos import SCALES, VideosByGame, build_rating_dialog
from tbrl.language import Theory
from tbrl.studies.biases.questions import Block, get_question_rows, read_blocks
from tbrl.tasks import generate, generate_protocol

TUTORIAL_RECORD = "tutorial.jsonl"
_TUTORIAL_QUESTIONS = Path(__file__).parent / "tutorial" / "questions.csv"
_AGAIN = "again"


@dataclass(frozen=True)
class StudyTexts:
    """The researcher's instructions, completion code and return link. They may change during a study."""

    instructions: Sequence[Paragraph] = ()
    code: str = ""
    link: str = ""

    def build_welcome_screen(self, *paragraphs: str) -> Screen:
        text = list(self.instructions)
        text.extend([paragraph] for paragraph in paragraphs)
        return Screen("Instructions", dialog=Dialog("Welcome", text, buttons={NEXT: "Begin"}))

    def show_completion_screen(self, context: ParticipantContext) -> Script[None]:
        """Yield the last screen. A participant who has already finished keeps their code and its link."""
        code, link = self.code or context.header.code, self.link
        if context.completion and context.completion["code"] != code:
            code, link = context.completion["code"], context.completion.get("link", link)
        context.add_row("endings", code=code, link=link)
        text = "You have finished, and your answers are saved. Your completion code is:"
        yield Screen("Finished", dialog=Dialog("Thank you", [[text]], code=code, link=link))


@dataclass(frozen=True)
class FreePlay:
    """An unlimited number of runs of a game's levels, in order, with the game's own names and colours."""

    name: str
    games: Sequence[Game]
    timing: Timing
    observe: ObservationModeName = "rules"

    def __call__(self, context: ParticipantContext) -> Script[None]:
        context.observe = self.observe
        plays: dict[Theory, GamePlay] = {}
        index, seed_rng = 0, context.create_rng("runs")
        for number in count(1):
            game = self.games[index]
            if game.theory not in plays:
                appearance = Appearance(game.theory, shows_names=self.observe == "rules")
                plays[game.theory] = GamePlay(context, appearance, self.timing)
            play, level_text = plays[game.theory], f" · level {index + 1} of {len(self.games)}"
            progress = f"{self.name}{level_text if len(self.games) > 1 else ''} · run {number}"
            run = yield from play.play_run(game, progress, seed_rng.randrange(2**31))
            steps_text = "1 step" if len(run.steps) == 1 else f"{len(run.steps)} steps"
            buttons = [(_AGAIN, "Play again"), (NEXT, "Next level")][: len(self.games)]
            summary = f"Your score is {play.state.score:g}, after {steps_text}."
            ordered_buttons = dict(reversed(buttons) if run.outcome == "win" else buttons)
            if (yield play.build_end_screen(run, summary, ordered_buttons)).action == NEXT:
                index = (index + 1) % len(self.games)


@dataclass(frozen=True)
class FreeTask:
    """The instances of a 2021 task that a participant would play, then unlimited ones of the last block."""

    task: str
    timing: Timing

    def __call__(self, context: ParticipantContext) -> Script[None]:
        seed = context.header.seed
        protocol_instances = generate_protocol(self.task, seed)
        for number in count(1):
            instance = (
                protocol_instances[number - 1]
                if number <= len(protocol_instances)
                else generate(self.task, seed, number)
            )
            yield from play_instance(context, instance, f"{self.task} · round {number}", self.timing)


@dataclass(frozen=True)
class TaskExperiment:
    """Pouncy, Tsividis & Gershman (2021), sections 5.1 and 5.2."""

    tasks: Sequence[str]
    timing: Timing
    texts: StudyTexts

    def __call__(self, context: ParticipantContext) -> Script[None]:
        task = context.create_rng("task").choice(self.tasks)
        instances = generate_protocol(task, context.header.seed)
        yield self.texts.build_welcome_screen(
            f"You will play {len(instances)} rounds of a game. Earn as many points as you can in each.",
            "You are the shape in the white box. Click an object to walk to it. "
            "You can click another at any time to change course.",
            "The rules are for you to discover. At the end we will ask you to describe them.",
        )
        for instance in instances:
            progress = f"Round {instance.number} of {len(instances)}"
            yield from play_instance(context, instance, progress, self.timing)
        prompt = "Describe the rules of the game, as you would to someone who has not played it."
        reply = yield Screen(
            "Last question", dialog=Dialog("The rules", [[prompt]], buttons={NEXT: "Finish"}, asks_text=True)
        )
        context.add_row("descriptions", task=task, description=reply.text.strip())
        yield from self.texts.show_completion_screen(context)


class GameExperiment:
    """Pouncy & Gershman (2022), section 3. With `videos`, it is the rating task of Appendix E."""

    def __init__(
        self,
        blocks: Sequence[Block],
        games: Mapping[str, Game],
        run_count: int,
        timing: Timing,
        texts: StudyTexts,
        videos: VideosByGame,
        watch_seconds: float,
        observe: ObservationModeName = "rules",
    ) -> None:
        self._observe = observe
        self._asks_questions = not videos and (observe == "rules" or any(block.pairs for block in blocks))
        self._blocks, self._games, self._run_count, self._timing = blocks, games, run_count, timing
        self._texts, self._videos, self._watch_seconds = texts, videos, watch_seconds
        (self._tutorial,) = read_blocks(_TUTORIAL_QUESTIONS)
        self._tutorial_game = Game(self._tutorial.theory, self._tutorial.level)

    def __call__(self, context: ParticipantContext) -> Script[None]:
        context.questions = get_question_rows(self._blocks) if self._asks_questions else []
        context.observe = self._observe
        games_text, each_text = (
            ("a game", "") if len(self._blocks) == 1 else (f"{len(self._blocks)} games", " each")
        )
        times_text = "once" if self._run_count == 1 else f"{self._run_count} times"
        yield self._texts.build_welcome_screen(
            f"You will play {games_text}, {times_text}{each_text}, with the arrow keys. "
            "Try to win, and to earn as many points as you can.",
            "Each game has its own rules, which you discover by playing. "
            "If you can no longer win, give up the run.",
            *self._describe_reports(),
            "First comes a short practice game.",
        )
        yield from self._play_tutorial(context)
        order = context.create_rng("games").sample(list(self._blocks), len(self._blocks))
        for number, block in enumerate(order, 1):
            progress = f"Game {number} of {len(order)}"
            title = "Now for the main task" if number == 1 else "A different game"
            warning = "The next game has its own rules. Colours and shapes do not mean what they did before."
            yield Screen(progress, dialog=build_notice(title, warning, button="Start"))
            appearance = yield from self._play_block(context, block, progress)
            if self._videos:
                yield from self._rate_videos(context, block, appearance, progress)
        yield from self._texts.show_completion_screen(context)

    def _describe_reports(self) -> list[str]:
        """Return the paragraph on the questions or the ratings, if there are any."""
        if self._videos:
            task = "After each game, you will watch and rate videos of other agents learning to play it."
            return [f"{task} {self._describe_video_players()}"]
        task = "Now and then we will ask how likely you think some rule is. Give your best guess."
        return [task] if self._asks_questions else []

    def _describe_video_players(self) -> str:
        videos = (
            video
            for videos_by_group in self._videos.values()
            for group in videos_by_group.values()
            for video in group
        )
        has_both = len({video.human for video in videos}) == 2
        return "Some are computers and some are humans." if has_both else "Each may be a computer or a human."

    def _play_tutorial(self, context: ParticipantContext) -> Script[None]:
        block, progress = self._tutorial, "Practice"
        first_rule_dialog = build_notice(
            "You found a rule",
            "Each rule that you discover joins the list on the right, and stays for the whole game.",
        )
        appearance = Appearance(block.theory, context.create_rng("tutorial"))
        play = GamePlay(
            context,
            appearance,
            self._timing,
            block.pairs if self._asks_questions else (),
            TUTORIAL_RECORD,
            first_rule_dialog,
        )
        run = yield from play.play_run(self._tutorial_game, progress, 0)
        yield play.build_end_screen(run, "That was the practice game.")
        yield from play.ask_questions()
        if self._videos:
            animation = appearance.build_animation(run, "Run 1")
            yield Screen(
                progress, dialog=build_rating_dialog("Practise rating, on your own run", [animation], 0)
            )

    def _play_block(self, context: ParticipantContext, block: Block, progress: str) -> Script[Appearance]:
        appearance = Appearance(block.theory, context.create_rng(f"looks {block.name}"))
        seed_rng = context.create_rng(block.name)
        for kind, (style, mark, is_hollow) in appearance.icon_styles.items():
            shape = "" if style.is_floor or style.is_avatar else f"{'hollow ' * is_hollow}{mark}"
            context.add_row("looks", game=block.name, kind=kind, colour=style.colour.hex, mark=shape)
        play = GamePlay(context, appearance, self._timing, block.pairs if self._asks_questions else ())
        for number in range(1, self._run_count + 1):
            run_progress = f"{progress} · run {number} of {self._run_count}"
            run = yield from play.play_run(self._games[block.name], run_progress, seed_rng.randrange(2**31))
            score, step_count = play.state.score, len(run.steps)
            context.add_row(
                "runs", game=block.name, run=number, outcome=run.outcome, steps=step_count, score=score
            )
            next_notice = (
                "Next comes the same game again." if number < self._run_count else "That was its last run."
            )
            yield play.build_end_screen(run, f"Your score is {score:g}. {next_notice}")
            yield from play.ask_questions()
        return appearance

    def _rate_videos(
        self, context: ParticipantContext, block: Block, appearance: Appearance, progress: str
    ) -> Script[None]:
        rng, videos_by_group = context.create_rng(f"videos {block.name}"), self._videos[block.name]
        for position, group in enumerate(rng.sample(sorted(videos_by_group), len(videos_by_group)), 1):
            video = rng.choice(videos_by_group[group])
            animations = [
                appearance.build_animation(run, f"Run {number}") for number, run in enumerate(video.runs, 1)
            ]
            reply = yield Screen(
                progress,
                dialog=build_rating_dialog(
                    f"Video {position} of {len(videos_by_group)}", animations, self._watch_seconds
                ),
            )
            context.add_row(
                "ratings",
                game=block.name,
                position=position,
                group=group,
                video=video.name,
                video_simulated=not video.human,
                **dict(zip(SCALES, reply.values, strict=True)),
                **video.compute_measures(block),
            )
