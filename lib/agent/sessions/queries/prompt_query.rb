# frozen_string_literal: true

module Agent
  module Sessions
    # Gathers what was typed. {Queries#prompts} is the way to ask.
    # @api private
    class PromptQuery
      def initialize(progress: nil, on_trouble: nil, **filters)
        @selection = Selection.new(**filters)
        @progress = progress || Progress.new
        @on_trouble = on_trouble || :warn.to_proc
      end

      # Oldest first. One with no time of its own has that of its session's last change.
      def prompts
        # Of two unmarked copies, the one in the older session is taken for the original.
        pairs = Bridge.new(:messages).pairs_for(@selection.reaching.reverse)
        @selection.troubles_with.give_to(@on_trouble)
        @progress.native.start(pairs.size)
        read(pairs).sort_by.with_index { |prompt, place| [prompt.at || prompt.session.updated_at, place] }
      end

      private

      def read(pairs)
        query = Native::AllPrompts.new(pairs, @selection.period.bounds)
        found = []
        while (step = query.step(pairs, @progress.native))
          @selection.troubles_with(step.last).give_to(@on_trouble)
          step.first.each { |session, rows| rows.each { |row| found << Prompt.new(session, *row) } }
        end
        found
      ensure
        query&.close
        @selection.warn_aloud
      end
    end
  end
end
