# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # What a reader has to say about its session, collected over all its passes.
      module Warnings
        # Reads nothing, so ask after a pass. Past the limit, a last warning gives the number left out.
        # @return [Array<String>] without repeats, in order of first appearance
        def warnings
          kept = @warnings.uniq
          @most_dropped.zero? ? kept : kept << "#{@most_dropped} more warnings not kept (over #{Native::MAX_WARNINGS})"
        end

        # {#warnings} with their kinds.
        # @api private
        def diagnostics = warnings.map { |text| @diagnostics&.[](text) || Diagnostic.new(:damaged, text, nil) }

        private

        # +@warned+ has the state of each warning: +:lasting+; +:unfinished+, for a last line that may still be
        # completed; or +:in_doubt+, for such a line while a new pass has not yet complained of it.
        def start_warnings
          @warnings = []
          @warned = {}
          @diagnostics = {}
          @dropped = @most_dropped = 0
        end

        # A reader passes +kind: :unrecognized+ for a type that it does not know, which +doctor --deep+ tells apart.
        def warn_about(text, kind: nil)
          if @warned.key?(text)
            @warned[text] = :lasting
          elsif @warned.size < Native::MAX_WARNINGS
            @warned[text] = :lasting
            @warnings << text
            @diagnostics[text] = Diagnostic.new(kind, text, nil) if kind
          else
            drop_warnings(1)
          end
          nil
        end

        def drop_warnings(count)
          @most_dropped = [@most_dropped, @dropped += count].max
        end

        # Yields the facts of one pass that are not warnings.
        def consume(cursor, &block)
          @dropped = 0
          cursor.each_batch do |facts, only_messages|
            only_messages ? facts.each(&block) : pass_on_or_warn(facts, &block)
          end
        end

        # Takes what a native call gives: its answer, its diagnostics, and the number of those that were not kept.
        def answer_of(outcome)
          @dropped = 0
          take_answer(outcome)
        end

        # The same for one step of a pass.
        def take_answer(outcome)
          answer, diagnostics, left_out = outcome
          diagnostics.each { |diagnostic| note(diagnostic) }
          drop_warnings(left_out)
          answer
        end

        def pass_on_or_warn(facts) = facts.each { |fact| fact.is_a?(Diagnostic) ? note(fact) : yield(fact) }

        def note(diagnostic)
          text = diagnostic.text
          warn_about(text)
          return unless @warned.key?(text)

          @diagnostics[text] = diagnostic
          @warned[text] = :unfinished if diagnostic.kind == :unfinished
        end

        # Runs a pass. If that no longer finds the last line unfinished, the earlier warning about it is withdrawn.
        def withdrawing_unfinished
          @warned.transform_values! { |kind| kind == :unfinished ? :in_doubt : kind }
          yield
          finished = @warned.select { |_, kind| kind == :in_doubt }.keys
          finished.each { |text| @warnings.delete(text) && @warned.delete(text) }
          nil
        end
      end
    end
  end
end
