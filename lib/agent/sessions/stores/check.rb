# frozen_string_literal: true

module Agent
  module Sessions
    Check = Data.define(:agent, :status, :claim, :detail)

    # One claim about an agent, and how it stands: +:pass+, +:fail+, +:drift+ or +:skip+.
    class Check
      include JsonShape

      # @return [Boolean]
      def pass? = status == :pass
    end
  end
end
