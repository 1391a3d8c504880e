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

        private

        def start_warnings
          @warnings = []
          @warned = {}
          @dropped = @most_dropped = 0
        end

        def warn_about(text)
          if @warned.key?(text)
            @warned[text] = :lasting
          elsif @warned.size < Native::MAX_WARNINGS
            @warned[text] = :lasting
            @warnings << text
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

        def warn_of_pass(warnings)
          @dropped = 0
          pass_on_or_warn(warnings)
        end

        def pass_on_or_warn(facts)
          facts.each do |fact|
            case fact
            when String then warn_about(fact)
            else fact.is_a?(Array) && fact.first == :unfinished ? warn_for_now(fact.last) : yield(fact)
            end
          end
        end

        # A pass that reaches the end without complaining of the last line again has read it whole.
        def withdrawing_unfinished
          @warned.transform_values! { |kind| kind == :unfinished ? :in_doubt : kind }
          yield
          finished = @warned.select { |_, kind| kind == :in_doubt }.keys
          finished.each { |text| @warnings.delete(text) && @warned.delete(text) }
          nil
        end

        def warn_for_now(text)
          warn_about(text)
          @warned[text] &&= :unfinished
        end
      end
    end
  end
end
