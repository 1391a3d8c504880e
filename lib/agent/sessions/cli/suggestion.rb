# frozen_string_literal: true

require "did_you_mean/spell_checker"

module Agent
  module Sessions
    class CLI
      # What a mistyped word may have been meant as.
      # @api private
      module Suggestion
        # A line to print, or +nil+.
        def self.for(word, known)
          word = Text.utf8(word)[0, 50].downcase
          known = known.map(&:to_s)
          near = known.select { |name| word.size > 1 && (name.start_with?(word) || word.start_with?(name)) }
          near |= DidYouMean::SpellChecker.new(dictionary: known).correct(word)
          "Did you mean #{near.first(3).join(" or ")}?" if near.any?
        end
      end
    end
  end
end
