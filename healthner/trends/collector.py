"""Collection of what counting needs from each record, in parts that can be read by several processes."""

from collections.abc import Iterable
from dataclasses import dataclass

from healthner.errors import InvalidRowError
from healthner.formats.reader import LocatedRecord
from healthner.formats.tools.twitter import is_retweet
from healthner.trends.date_sources import DateSource
from healthner.trends.groups import GroupReader
from healthner.trends.local_dates import DateLocalizer
from healthner.trends.mention_table import MentionTable

# Any id but a number of this many digits may be a row's, which repeats between files of different tweets.
_MIN_GLOBAL_ID_LENGTH = 15


@dataclass
class Collector:
    table: MentionTable
    dates: DateSource
    localizer: DateLocalizer
    group_reader: GroupReader | None
    exclude_retweets: bool
    retweet_count: int = 0

    def add_records(self, records: Iterable[LocatedRecord]) -> "Collector":
        """Return `self`, which is a copy if this runs in another process."""
        find_date, localize_date, add_tweet = self.dates.find_date, self.localizer.localize_date, self.table.add_tweet
        for record, file, line in records:
            try:
                tweet_id, (date_source, date_value) = record.id, find_date(record)
                if self.exclude_retweets and is_retweet(record):
                    self.retweet_count += 1
                    continue
                is_global_id = len(tweet_id) >= _MIN_GLOBAL_ID_LENGTH and tweet_id.isdigit() and tweet_id[0] != "0"
                key = hash(tweet_id if is_global_id else (tweet_id, str(date_value), record.text))
                days, minute = localize_date(tweet_id, date_value)
                group = self.group_reader.get_group(record) if self.group_reader else ""
                add_tweet(record, key, minute, (days, group, date_source))
            except InvalidRowError as error:
                raise InvalidRowError(error.problem, file, line) from None
        return self

    def merge(self, later: "Collector") -> None:
        self.table.merge(later.table)
        self.localizer.merge(later.localizer)
        self.retweet_count += later.retweet_count
        if self.group_reader and later.group_reader:
            self.group_reader.merge(later.group_reader)
